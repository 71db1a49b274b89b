-- Re-send jobs whose lease ran out or whose message was lost, and tidy up.
-- Returns how many jobs were re-sent.
local lease = tonumber(ARGV[1])
go_on_when_full()
local resent = 0

local MAX_STRIKES = 3

-- After Redis restarts or fails over, workers get one lease to renew theirs, and none lost is a strike.
local server = redis.pcall('INFO', 'server')
local run_id = type(server) == 'string' and string.match(server, 'run_id:(%x+)') or ''
local restart = call('HMGET', 'rf:restart', 'run_id', 'amnesty')
local amnesty = tonumber(restart[2]) or 0
if restart[1] ~= run_id then
  amnesty = restart[1] and NOW + lease or 0
  call('HSET', 'rf:restart', 'run_id', run_id, 'amnesty', amnesty)
end

local function blame(id)
  local key = job_key(id)
  if is_client_queue(call('HGET', batch_key(batch_of(id)), 'queue')) then return end  -- asleep, or it would be gone
  call('HINCRBY', key, 'lost', 1)
  return call('HGET', key, 'alone') == '1' and call('HINCRBY', key, 'strikes', 1) >= MAX_STRIKES
end

local expired = NOW < amnesty and {} or call('ZRANGEBYSCORE', 'rf:leases', '-inf', NOW, 'WITHSCORES', 'LIMIT', 0, 4 * PAGE)
for at = 1, #expired, 2 do
  local id = expired[at]
  call('ZREM', 'rf:leases', id)
  if call('HGET', job_key(id), 'status') == 'running' then
    local is_blamed = tonumber(expired[at + 1]) > amnesty
    local is_deadly = is_blamed and blame(id)
    if is_blamed and call('HGET', job_key(id), 'alone') == '1' and halve(id) then
      resent = resent + 2
    elseif is_deadly then
      end_job(id, 'failed', 'its worker died ' .. MAX_STRIKES .. ' times while running nothing but this record')
    else
      resent = resent + 1
      set_status(id, 'pending')
      enqueue(id)
    end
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
      if call('HGET', job_key(id), 'status') == 'pending' then enqueue(id) else unlist(id) end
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
