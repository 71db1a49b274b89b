-- Re-send jobs whose worker or message was lost, and tidy up.
-- Returns how many jobs were re-sent, and whether workers are being given time to come back.
local lease = tonumber(ARGV[1])
go_on_when_full()
local resent = 0

local MAX_STRIKES = 3
local RECONNECT = math.min(1.5, lease / 2)  -- the seconds that a worker has to mend a broken connection

-- After Redis restarts, fails over or stalls, workers get one lease to renew theirs, and none lost is a strike.
-- Reapers come ten times a lease, so a long gap means that nobody could reach Redis.
local server = redis.pcall('INFO', 'server')
local run_id = type(server) == 'string' and string.match(server, 'run_id:(%x+)') or ''
local restart = call('HMGET', 'rf:restart', 'run_id', 'amnesty', 'reaped', 'reconnected_by')
local amnesty, reconnected_by = tonumber(restart[2]) or 0, tonumber(restart[4]) or 0
if restart[1] and restart[1] ~= run_id then reconnected_by = NOW + lease end
if restart[1] and (restart[1] ~= run_id or NOW - (restart[3] or NOW) > math.max(0.6 * lease, 0.5)) then amnesty = NOW + lease end
call('HSET', 'rf:restart', 'run_id', run_id, 'amnesty', amnesty, 'reaped', NOW, 'reconnected_by', reconnected_by)

local function take_back(id, is_blamed)
  local key = job_key(id)
  call('ZREM', 'rf:leases', id)
  if not is_stored(id) then return discard(id) end
  if call('HGET', key, 'status') ~= 'running' then return end
  resent = resent + 1
  -- A client's process is only asleep, or its jobs would have been cancelled.
  if is_blamed and not is_client_queue(call('HGET', batch_key(batch_of(id)), 'queue')) then
    local trial, alone = unpack(call('HMGET', key, 'trial', 'alone'))
    call('HINCRBY', key, 'lost', 1)
    if (tonumber(trial) or 0) > 0 then call('HSET', key, 'company', math.ceil(trial / 2)) end
    if alone == '1' and halve(id) then return end
    if alone == '1' and call('HINCRBY', key, 'strikes', 1) >= MAX_STRIKES then
      return end_job(id, 'failed', 'its worker died ' .. MAX_STRIKES .. ' times while running nothing but this record')
    end
  end
  set_status(id, 'pending')
  enqueue(id)
end

-- A dead process's connections close at once. A frozen or cut-off one's stay open, so it has its lease.
local function dead_workers()
  local dead, present = {}, call('HGETALL', 'rf:present')
  for at = 1, #present, 2 do
    local instance = present[at]
    local listeners = redis.pcall('PUBSUB', 'NUMSUB', PRESENCE .. instance)[2]
    if listeners == 0 and call('HSETNX', 'rf:absent', instance, NOW) == 0
       and NOW - call('HGET', 'rf:absent', instance) >= RECONNECT then
      dead[instance] = present[at + 1]
      call('HDEL', 'rf:present', instance)
      call('HDEL', 'rf:absent', instance)
    end
  end
  call('EXPIRE', 'rf:absent', 3600)
  return dead
end

local dead = NOW < reconnected_by and {} or dead_workers()
if next(dead) then
  for _, id in ipairs(call('ZRANGE', 'rf:leases', 0, -1)) do
    if dead[string.match(call('HGET', job_key(id), 'token') or '', '^[^.]*')] then take_back(id, true) end
  end
  local living = {}  -- A worker that was started again may have the same name.
  for _, who in ipairs(call('HVALS', 'rf:present')) do living[who] = true end
  for _, who in pairs(dead) do
    local queue, name = string.match(who, '^(%S+) (.*)')
    if not living[who] then call('ZREM', 'rf:workers:' .. queue, name) end
  end
end

local expired = NOW < amnesty and {} or call('ZRANGEBYSCORE', 'rf:leases', '-inf', NOW, 'WITHSCORES', 'LIMIT', 0, 4 * PAGE)
for at = 1, #expired, 2 do take_back(expired[at], tonumber(expired[at + 1]) > amnesty) end

-- Lanes are first in, first out. A queued job older than the lane's oldest message has been
-- popped; if it is still unclaimed at the next look, its message is lost.
if call('SET', 'rf:looked', 1, 'NX', 'PX', math.ceil(math.min(lease * 300, 2000))) then
  local lanes = call('HGETALL', 'rf:lanes')
  for at = 1, #lanes, 2 do
    local lane, popped_before = lanes[at], lanes[at + 1]
    if call('EXISTS', backlogs_key(lane)) == 1 then hungry[lane] = true end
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
  if job[1] and job[2] and not park_if_paused(id) then
    end_job(id, 'failed', string.format('gave up after waiting %.0f s: %s', NOW - job[2], job[1]))
  end
end

for _, batch in ipairs(call('ZRANGEBYSCORE', 'rf:expiries', '-inf', NOW, 'LIMIT', 0, PAGE)) do
  call('ZREM', 'rf:expiries', batch)
  call('ZREM', 'rf:batches', batch)
end
return {resent, NOW < amnesty and 1 or 0}
