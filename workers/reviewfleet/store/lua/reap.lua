-- Re-send jobs whose lease ran out or whose message was lost, and tidy up.
-- Returns how many jobs were re-sent.
local lease = tonumber(ARGV[1])
go_on_when_full()
local resent = 0

for _, id in ipairs(call('ZRANGEBYSCORE', 'rf:leases', '-inf', NOW, 'LIMIT', 0, PAGE)) do
  call('ZREM', 'rf:leases', id)
  if call('HGET', job_key(id), 'status') == 'running' then
    resent = resent + 1
    set_status(id, 'pending')
    enqueue(id)
  end
end

-- Lanes are first in, first out. A queued job older than the lane's oldest message has been
-- popped; if it is still unclaimed at the next look, its message is lost.
if call('SET', 'rf:looked', 1, 'NX', 'PX', math.ceil(lease * 300)) then
  local lanes = call('HGETALL', 'rf:lanes')
  for at = 1, #lanes, 2 do
    local lane, popped_before = lanes[at], lanes[at + 1]
    for _, id in ipairs(call('ZRANGEBYSCORE', 'rf:queued:' .. lane, '-inf', '(' .. popped_before, 'LIMIT', 0, 10 * PAGE)) do
      resent = resent + 1
      enqueue(id)
    end
    if call('HEXISTS', 'rf:lanes', lane) == 1 then
      local oldest = call('LINDEX', lane, -1)
      local sequence = oldest and cjson.decode(oldest).headers.sequence or call('INCR', 'rf:sequence')
      call('HSET', 'rf:lanes', lane, sequence)
    end
  end
end

for _, id in ipairs(call('ZRANGEBYSCORE', 'rf:patience', '-inf', NOW, 'LIMIT', 0, PAGE)) do
  local job = call('HMGET', job_key(id), 'waiting_for', 'waiting_since')
  call('ZREM', 'rf:patience', id)
  if job[1] and not park_if_paused(id) then
    end_job(id, 'failed', string.format('gave up after waiting %.0f s: %s', NOW - job[2], job[1]))
  end
end

for _, batch in ipairs(call('ZRANGEBYSCORE', 'rf:expiries', '-inf', NOW, 'LIMIT', 0, PAGE)) do
  call('ZREM', 'rf:expiries', batch)
  call('ZREM', 'rf:batches', batch)
end
return resent
