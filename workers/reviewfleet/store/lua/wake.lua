-- Queue up to ARGV[2] of the units parked on ARGV[1]. Returns how many.
-- The longest parked go first, so a unit whose own record makes a probe fail is not the next probe too.
go_on_when_full()
local woken = 0
for _, id in ipairs(parked_on(ARGV[1], PAGE)) do
  if woken == tonumber(ARGV[2]) then break end
  if not park_if_paused(id) then
    woken = woken + 1
    enqueue(id)
  end
end
if call('EXISTS', 'rf:parked:' .. ARGV[1]) == 0 then call('HDEL', 'rf:waits', ARGV[1]) end
return woken
