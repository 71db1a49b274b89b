-- Choose the visits that get a message now. ARGV: queue, the lease, and the most that the caller has room for.
-- A visit's score is when it is next due, so one whose message or worker is lost comes up again by itself.
local queue, lease, most = ARGV[1], tonumber(ARGV[2]), tonumber(ARGV[3])
local WINDOW = 32  -- Messages that no worker has taken.
local visits, sent, chosen = 'rf:visits:' .. queue, 'rf:visits_sent:' .. queue, {}
if call('EXISTS', visits) == 0 then return chosen end
go_on_when_full()

call('ZREMRANGEBYSCORE', sent, '-inf', NOW - lease)
local room = math.min(most, WINDOW - call('ZCARD', sent))
for _, visit in ipairs(call('ZRANGEBYSCORE', visits, '-inf', NOW, 'LIMIT', 0, PAGE)) do
  if not is_visited(visit, queue) then
    call('ZREM', visits, visit)  -- If its batch goes on, a unit asks for it again.
  elseif #chosen < room then
    call('ZADD', visits, NOW + lease, visit)
    call('ZADD', sent, NOW, visit)
    chosen[#chosen + 1] = visit
  else
    break
  end
end
call('EXPIRE', sent, math.ceil(lease) + 1)
return chosen
