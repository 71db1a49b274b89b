-- End a batch whose unfinished jobs have all vanished. ARGV: batch, and its total and unfinished count when that was seen.
local key = batch_key(ARGV[1])
local counts = call('HMGET', key, 'total', 'pending', 'running', 'parked', 'queue')
local pending, running = tonumber(counts[2]) or 0, tonumber(counts[3]) or 0
if not counts[5] or counts[1] ~= ARGV[2] or pending + running ~= tonumber(ARGV[3]) then return false end
go_on_when_full()
call('HSET', key, 'pending', 0, 'running', 0, 'parked', 0, 'parts_pending', 0, 'parts_running', 0)
call('HINCRBY', key, 'failed', pending + running)
for name, change in pairs({pending = 0 - pending, running = 0 - running, parked = 0 - (counts[4] or 0), failed = pending + running}) do
  call('HINCRBY', 'rf:totals', name, change)
end
close_batch(ARGV[1])
return true
