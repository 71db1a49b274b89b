-- Take or extend the leases of visits. ARGV: queue, the worker's token, the lease or 0 to give them back, and the visits.
-- Returns those that the worker does not hold.
local queue, token, lease = ARGV[1], ARGV[2], tonumber(ARGV[3])
local lost = {}
go_on_when_full()
for at = 4, #ARGV do
  local visit = ARGV[at]
  local key, is_listed = 'rf:visitor:' .. visit, call('ZSCORE', 'rf:visits:' .. queue, visit)
  call('ZREM', 'rf:visits_sent:' .. queue, visit)
  if (call('GET', key) or token) ~= token then
    lost[#lost + 1] = visit
  elseif lease > 0 and is_listed and is_visited(visit, queue) then
    call('SET', key, token, 'PX', math.ceil(1000 * lease))
    call('ZADD', 'rf:visits:' .. queue, NOW + lease, visit)
  else
    call('DEL', key)
    call('ZADD', 'rf:visits:' .. queue, 'XX', NOW, visit)
    lost[#lost + 1] = visit
  end
end
return lost
