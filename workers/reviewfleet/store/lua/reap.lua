-- Queue again the units whose worker or message was lost, and tidy up. ARGV: the lease, the caller's queue, and
-- whether it has a free slot that no message has come for. Returns how many, and whether workers are being given time to come back.
local lease, queue, is_idle = tonumber(ARGV[1]), ARGV[2], ARGV[3] == '1'
go_on_when_full()
local resent = 0

local MAX_STRIKES = 3
local RECONNECT = math.min(1.5, lease / 2)  -- The seconds that a worker has to mend a broken connection,
local DELIVERY = math.min(2, 0.3 * lease)  -- and that a message has to reach a free slot.

-- After Redis restarts, fails over or stalls, workers get one lease to renew theirs, and none lost is a strike.
-- Reapers come ten times a lease, so a long gap means that nobody could reach Redis.
local run_id = redis_run()
local restart = call('HMGET', 'rf:restart', 'run_id', 'grace_until', 'reaped', 'reconnected_by')
local grace_until, reconnected_by = tonumber(restart[2]) or 0, tonumber(restart[4]) or 0
if restart[1] and restart[1] ~= run_id then reconnected_by = NOW + lease end
if restart[1] and (restart[1] ~= run_id or NOW - (restart[3] or NOW) > math.max(0.6 * lease, 0.5)) then grace_until = NOW + lease end
call('HSET', 'rf:restart', 'run_id', run_id, 'grace_until', grace_until, 'reaped', NOW, 'reconnected_by', reconnected_by)

local function take_back(id, is_blamed)
  local key, own_queue = unit_key(id), is_served(batch_of(id))
  call('ZREM', 'rf:leases', id)
  if not own_queue or call('EXISTS', key) == 0 then return discard(id) end
  if call('HEXISTS', key, 'token') == 0 then return end
  resent = resent + 1
  -- A client's process is only asleep, or its jobs would have been cancelled.
  if is_blamed and not is_client_queue(own_queue) then
    local trial = tonumber(call('HGET', key, 'trial'))
    call('HINCRBY', key, 'deaths', 1)
    if trial > 0 then call('HSET', key, 'trial_size', math.ceil(trial / 2)) end
    if trial == 1 and call('HINCRBY', key, 'strikes', 1) >= MAX_STRIKES then
      return fail_unit(id, 'its worker died ' .. MAX_STRIKES .. ' times while running nothing but this record')
    end
  end
  give_up(id)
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
    if dead[string.match(call('HGET', unit_key(id), 'token') or '', '^[^.]*')] then take_back(id, true) end
  end
  local living = {}  -- A worker that was started again may have the same name.
  for _, who in ipairs(call('HVALS', 'rf:present')) do living[who] = true end
  for _, who in pairs(dead) do
    local queue, name = string.match(who, '^(%S+) (.*)')
    if not living[who] then call('ZREM', 'rf:workers:' .. queue, name) end
  end
end

local expired = NOW < grace_until and {} or call('ZRANGEBYSCORE', 'rf:leases', '-inf', NOW, 'WITHSCORES', 'LIMIT', 0, 4 * PAGE)
for at = 1, #expired, 2 do take_back(expired[at], tonumber(expired[at + 1]) > grace_until) end

-- A message is lost if an idle worker didn't get it, or a later one was taken. A busy fleet's are only waiting.
local due = is_idle and NOW or call('GET', 'rf:taken:' .. queue) or 0
for _, id in ipairs(call('ZRANGEBYSCORE', queued_key(queue), '-inf', due - DELIVERY, 'LIMIT', 0, PAGE)) do
  resent = resent + 1
  if call('HGET', unit_key(id), 'queue') == queue then enqueue(id) else leave_queue(id, queue) end
end

for _, id in ipairs(call('ZRANGEBYSCORE', 'rf:patience', '-inf', NOW, 'LIMIT', 0, PAGE)) do
  local waiting_for, since = unpack(call('HMGET', unit_key(id), 'waiting_for', 'waiting_since'))
  call('ZREM', 'rf:patience', id)
  if waiting_for and since and is_served(batch_of(id)) and not park_if_paused(id) then
    fail_unit(id, string.format('gave up after waiting %.0f s: %s', NOW - since, waiting_for))
  end
end

for _, batch in ipairs(call('ZRANGEBYSCORE', 'rf:expiries', '-inf', NOW, 'LIMIT', 0, PAGE)) do
  call('ZREM', 'rf:expiries', batch)
  call('ZREM', 'rf:batches', batch)
end
return {resent, NOW < grace_until and 1 or 0}
