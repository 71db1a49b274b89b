-- Queue up to ARGV[2] of the jobs parked on ARGV[1], longest waiting first. Returns how many.
go_on_when_full()
local ids = call('ZRANGE', 'rf:parked:' .. ARGV[1], 0, math.min(ARGV[2], PAGE) - 1)
for _, id in ipairs(ids) do enqueue(id) end
return #ids
