-- The calls that a batch makes through a provider's batch interface. ARGV: action, batch, then the action's own.
local action, batch = ARGV[1], ARGV[2]
local calls, bodies, rounds, due = 'rf:calls:' .. batch, 'rf:bodies:' .. batch, 'rf:rounds:' .. batch, 'rf:due:' .. batch
local KEPT = 30 * 86400  -- After its batch has ended. By then a provider has deleted the answers too.
go_on_when_full()

local function tell_batch(name, value)
  if call('EXISTS', batch_key(batch)) == 1 then call('HSET', batch_key(batch), name, value) end
end

-- Returns the call's answer if it has come. Otherwise stores the call, unless it is stored already.
if action == 'ask' then
  local id, token, name, fields, body = unpack(ARGV, 3)
  if not holds(id, token) then return false end
  tell_batch('deferred_at', NOW)
  local answer = call('HGET', journal_key(id), ROUND_ANSWER .. name)
  if answer then return answer end
  if call('HSETNX', calls, name, fields) == 1 then call('HSET', bodies, name, body) end
  for _, key in ipairs({calls, bodies, rounds}) do call('PERSIST', key) end
  call('HSET', 'rf:deferred', batch, call('HGET', batch_key(batch), 'queue'))
  return false
end

if action == 'next_round' then
  local fields = call('HMGET', batch_key(batch), 'next_round', 'last_round_at', 'created', 'redis_run')
  return {fields[1] or 0, fields[2] or fields[3] or 0, fields[4] ~= redis_run() and 1 or 0}
end

-- Wake a page of the units whose answers have come, and tidy up. Returns whether there may be more.
if action == 'wake' then
  local ids, handled = call('SRANDMEMBER', due, PAGE), 0
  for _, id in ipairs(ids) do
    local token, reasons = unpack(call('HMGET', unit_key(id), 'token', 'parked_on'))
    if not token then  -- That one may be about to park, without having seen its answer.
      handled = handled + call('SREM', due, id)
      if reasons == ON_PROVIDER .. batch and not park_if_paused(id) then enqueue(id) end
    end
  end
  if handled > 0 then tell_batch('deferred_at', NOW) end  -- The next round waits for them.
  if call('EXISTS', batch_key(batch)) == 0 or call('HEXISTS', batch_key(batch), 'finished') == 1 then
    if call('EXISTS', rounds) == 0 then call('UNLINK', calls, bodies) end
    for _, key in ipairs({calls, bodies, rounds}) do
      if call('TTL', key) == -1 then call('EXPIRE', key, KEPT) end
    end
  end
  if call('EXISTS', calls, rounds, due) == 0 then call('HDEL', 'rf:deferred', batch) end
  return handled > 0 and #ids == PAGE
end

-- Only the worker whose turn it is may do the rest. Each renews its turn.
local turn, holder = 'rf:sender:' .. batch, ARGV[3]
if call('GET', turn) ~= holder then return false end
call('PEXPIRE', turn, math.ceil(ARGV[4] * 1000))

if action == 'note' then
  tell_batch(ARGV[5], ARGV[6])
elseif action == 'round' then  -- Its name and fields, the next one's number, and when it began.
  call('HSET', rounds, ARGV[5], ARGV[6])
  if tonumber(ARGV[7]) > (tonumber(call('HGET', batch_key(batch), 'next_round')) or 0) then
    tell_batch('next_round', ARGV[7])
    tell_batch('last_round_at', ARGV[8])
    tell_batch('redis_run', redis_run())
  end
elseif action == 'withdraw' then  -- Its name and number, and when the one before it began.
  call('HDEL', rounds, ARGV[5])
  tell_batch('next_round', ARGV[6])
  tell_batch('last_round_at', ARGV[7])
elseif action == 'remove' then
  call('HDEL', rounds, ARGV[5])
elseif action == 'keep' then  -- Pairs of a call and its new fields.
  for at = 5, #ARGV, 2 do
    if call('HEXISTS', calls, ARGV[at]) == 1 then call('HSET', calls, ARGV[at], ARGV[at + 1]) end
  end
elseif action == 'settle' then  -- Pairs of a call and its answer. With no answer, its unit asks afresh.
  for at = 5, #ARGV, 2 do
    local name, answer = ARGV[at], ARGV[at + 1]
    local fields = call('HGET', calls, name)
    local id = fields and cjson.decode(fields).job_id
    call('HDEL', calls, name)
    call('HDEL', bodies, name)
    local is_unfinished = id and call('EXISTS', unit_key(id)) == 1
    local kept_for = id and call('TTL', job_key(id))  -- A unit that has ended may be retried.
    if answer ~= '' and (is_unfinished or id and kept_for ~= -2) then
      call('HSET', journal_key(id), ROUND_ANSWER .. name, answer)
      if not is_unfinished and kept_for > 0 then call('EXPIRE', journal_key(id), kept_for) end
    end
    if is_unfinished then call('SADD', due, id) end
  end
end
return true
