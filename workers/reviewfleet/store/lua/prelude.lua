-- Shared by every script. Each script is one atomic step, and safe to send twice: a caller
-- that loses its connection can't know whether the first try ran.

local SUSPECT_AFTER = 2  -- lost leases after which a job runs alone

local call = redis.call
local clock = call('TIME')
local NOW = clock[1] + clock[2] / 1e6

local function job_key(id) return 'rf:job:' .. id end
local function journal_key(id) return 'rf:journal:' .. id end
local function batch_key(batch) return 'rf:batch:' .. batch end
local function index_key(batch) return 'rf:index:' .. batch end
local function batch_of(id) return string.match(id, '^[^-]+') end
local function parent_of(id) return string.match(id, '^(.+)%.') end  -- of a large record's part
local function unable_key(batch, setup) return 'rf:unable:' .. batch .. ':' .. setup end
local function is_client_queue(queue) return string.find(queue, CLIENT_QUEUE_PREFIX, 1, true) == 1 end
local function is_open(status) return status == 'pending' or status == 'running' end

-- A full Redis lets a script go on once it has written. Work already accepted must be able to finish.
local function go_on_when_full() call('DEL', 'rf:nothing') end

local function parts_of(id)
  local parts = {}
  for number = 1, tonumber(call('HGET', job_key(id), 'parts')) or 0 do parts[number] = id .. '.' .. number end
  return parts
end

local function holds(id, token)
  local job = call('HMGET', job_key(id), 'status', 'token')
  return job[1] == 'running' and job[2] == token
end

-- Give a page of a batch's jobs the batch's own expiry, or none while it is open. The reaper does the later pages.
local function match_expiry(batch, first)
  local total, left = tonumber(call('HGET', batch_key(batch), 'total')) or 0, call('TTL', batch_key(batch))
  for number = first, math.min(first + PAGE - 1, total) do
    local ids = parts_of(batch .. '-' .. number)
    ids[#ids + 1] = batch .. '-' .. number
    for _, id in ipairs(ids) do
      for _, key in ipairs({job_key(id), journal_key(id)}) do
        if left < 0 then call('PERSIST', key) else call('EXPIRE', key, left + 1) end
      end
    end
  end
  if first + PAGE <= total then call('HSET', 'rf:expiring', batch, first + PAGE) else call('HDEL', 'rf:expiring', batch) end
end

-- A batch, and what it refers to, expires only while none of its jobs is unfinished.
local function open_batch(batch)
  local key = batch_key(batch)
  local fields = call('HMGET', key, 'spec', 'queue', 'signature')
  if call('SADD', 'rf:open:' .. fields[2], batch) == 0 then return end
  call('PERSIST', key)
  call('PERSIST', index_key(batch))
  match_expiry(batch, call('HGET', 'rf:expiring', batch) == '1' and PAGE + 1 or 1)  -- 1: it was put off, below
  call('HDEL', key, 'finished')
  call('ZREM', 'rf:expiries', batch)
  call('HINCRBY', 'rf:spec:' .. fields[1], 'open', 1)
  call('PERSIST', 'rf:spec:' .. fields[1])
  if fields[3] then call('SET', 'rf:unfinished:' .. fields[3], batch) end
end

local function close_batch(batch)
  local key = batch_key(batch)
  local fields = call('HMGET', key, 'spec', 'queue', 'signature', 'retention', 'total', 'expected')
  if call('SREM', 'rf:open:' .. fields[2], batch) == 0 then return end
  local retention, spec = tonumber(fields[4]), 'rf:spec:' .. fields[1]
  call('HSET', key, 'finished', NOW)
  call('HDEL', key, 'paused', 'setup_error')
  call('EXPIRE', key, retention)
  call('EXPIRE', index_key(batch), retention)
  if call('HEXISTS', key, 'growing') == 1 and tonumber(fields[5]) > 20 then
    call('HSET', 'rf:expiring', batch, 1)  -- It may open again at once, so this is left to the reaper.
  else
    match_expiry(batch, 1)
  end
  call('ZADD', 'rf:expiries', NOW + retention, batch)
  local needed_until = math.max(tonumber(call('HGET', spec, 'needed_until')) or 0, math.ceil(NOW + retention))
  call('HSET', spec, 'needed_until', needed_until)
  if call('HINCRBY', spec, 'open', -1) <= 0 then call('EXPIREAT', spec, needed_until) end
  if fields[3] then
    -- A batch whose submitter stopped half-way can still be picked up.
    local whole = tonumber(fields[5]) >= tonumber(fields[6])
    call('EXPIRE', 'rf:unfinished:' .. fields[3], whole and 0 or retention)
  end
end

local function set_status(id, status)
  local key, batch = job_key(id), batch_of(id)
  local before = call('HGET', key, 'status')
  call('HSET', key, 'status', status)
  if is_open(before) then call('HINCRBY', 'rf:totals', before, -1) end  -- finished jobs stay counted
  call('HINCRBY', 'rf:totals', status, 1)
  local parent = parent_of(id)
  if parent then
    call('HINCRBY', batch_key(batch), 'parts_' .. before, -1)
    call('HINCRBY', batch_key(batch), 'parts_' .. status, 1)
    if is_open(before) ~= is_open(status) then
      call('HINCRBY', job_key(parent), 'parts_left', is_open(status) and 1 or -1)
    end
    return
  end
  call('HINCRBY', batch_key(batch), before, -1)
  call('HINCRBY', batch_key(batch), status, 1)
  if is_open(status) then
    if not is_open(before) then open_batch(batch) end
    return
  end
  local counts = call('HMGET', batch_key(batch), 'pending', 'running')
  if (tonumber(counts[1]) or 0) + (tonumber(counts[2]) or 0) == 0 then close_batch(batch) end
end

-- A job is queued if a lane's sorted set holds it. A Celery message only tells a worker to come and claim it.
local function lane_of(id)
  for _, lane in ipairs(call('HKEYS', 'rf:lanes')) do
    if call('ZSCORE', 'rf:queued:' .. lane, id) then return lane end
  end
end

-- Take a job out of whatever lane or waiting list it is in.
local function unlist(id)
  local key, lane = job_key(id), lane_of(id)
  if lane then
    call('ZREM', 'rf:queued:' .. lane, id)
    if call('EXISTS', 'rf:queued:' .. lane) == 0 then
      call('UNLINK', lane)  -- any message left is a stale duplicate
      call('HDEL', 'rf:lanes', lane)
    end
  end
  local parked_on = call('HGET', key, 'parked_on')
  if parked_on then
    for reason in string.gmatch(parked_on, '%S+') do
      call('ZREM', 'rf:parked:' .. reason, id)
      if call('EXISTS', 'rf:parked:' .. reason) == 0 then call('HDEL', 'rf:waits', reason) end
    end
    call('ZREM', 'rf:patience', id)
    call('HINCRBY', batch_key(batch_of(id)), 'parked', -1)
    call('HINCRBY', 'rf:totals', 'parked', -1)
  end
  call('HDEL', key, 'parked_on', 'waiting_for')
end

-- Send Celery a job's id (task protocol 2). Doing it here makes storing and sending one step.
local function send(id, label, queue, priority)
  local lane = priority == URGENT and queue or queue .. LANE_SEPARATOR .. priority
  local sequence = call('INCR', 'rf:sequence')
  local task = id .. '~' .. sequence
  call('LPUSH', lane, cjson.encode({
    body = '[["' .. id .. '"],{},{}]',
    ['content-type'] = 'application/json',
    ['content-encoding'] = 'utf-8',
    headers = {task = TASK, id = task, lang = 'py', argsrepr = label, kwargsrepr = '',
               format = FORMAT, sequence = sequence},
    properties = {delivery_tag = task, priority = priority, delivery_info = {exchange = '', routing_key = queue}},
  }))
  call('ZADD', 'rf:queued:' .. lane, sequence, id)
  call('HSETNX', 'rf:lanes', lane, 0)
end

-- Hold a pending job in no slot until any of `reasons` (separated by spaces) is lifted.
local function park(id, reasons, waiting_for)
  unlist(id)
  call('HSET', job_key(id), 'parked_on', reasons, 'waiting_for', waiting_for)
  call('HINCRBY', batch_key(batch_of(id)), 'parked', 1)
  call('HSET', batch_key(batch_of(id)), 'waiting_for', waiting_for)
  call('HINCRBY', 'rf:totals', 'parked', 1)
  for reason in string.gmatch(reasons, '%S+') do
    call('ZADD', 'rf:parked:' .. reason, NOW, id)
    call('HSET', 'rf:waits', reason, waiting_for)
  end
end

local function enqueue(id)
  local batch = call('HMGET', batch_key(batch_of(id)), 'queue', 'urgent')
  local job = call('HMGET', job_key(id), 'label', 'started', 'lost', 'parts_sent', 'parts_left', 'parts', 'urgent')
  if job[4] and job[5] ~= '0' then  -- Its last part will queue it.
    unlist(id)
    return call('HSET', job_key(id), 'waiting_for', 'it was split, and its ' .. job[6] .. ' parts are being reviewed')
  end
  if (tonumber(job[3]) or 0) >= SUSPECT_AFTER then
    return park(id, ON_ISOLATION .. batch[1], 'it was on two workers that died, so it waits to run alone')
  end
  unlist(id)
  send(id, job[1], batch[1], (job[7] or batch[2]) == '1' and URGENT or job[2] and STARTED or NEW)
end

-- The first reason stands. Returns whether this one is it.
local function pause(batch, cause, why)
  if call('HSETNX', batch_key(batch), 'paused', why) == 0 then return false end
  call('HSET', batch_key(batch), 'pause_cause', cause)
  call('INCR', 'rf:interrupts')
  return true
end

local function pause_if_over_budget(batch)
  local spend = call('HMGET', batch_key(batch), 'max_tokens', 'prompt_tokens', 'completion_tokens',
                     'max_cost', 'nanodollars', 'calls', 'priced_calls')
  if spend[1] and (spend[2] or 0) + (spend[3] or 0) >= tonumber(spend[1]) then
    pause(batch, 'budget', 'it has spent its budget of ' .. spend[1] .. ' tokens; raise --max-tokens to go on')
  elseif spend[4] and tonumber(spend[5] or 0) >= tonumber(spend[4]) then
    local dollars = string.gsub(string.format('%.9f', spend[4] / 1e9), '(%.%d%d%d-)0*$', '%1')
    pause(batch, 'budget', 'it has spent its budget of $' .. dollars .. '; raise --max-cost to go on')
  elseif spend[4] and tonumber(spend[6] or 0) > tonumber(spend[7] or 0) then
    pause(batch, 'budget', 'the price of some of its calls is unknown; to go on, run the review without --max-cost')
  end
end

local function park_if_paused(id)
  local batch = batch_of(id)
  local paused = call('HGET', batch_key(batch), 'paused')
  if paused then park(id, ON_PAUSE .. batch, 'its batch is paused: ' .. paused) end
  return paused
end

local function end_job(id, status, problem)
  local key = job_key(id)
  unlist(id)
  call('ZREM', 'rf:leases', id)
  for _, part in ipairs(parts_of(id)) do
    if is_open(call('HGET', job_key(part), 'status')) then
      call('HDEL', key, 'parts_sent')  -- so that its last part doesn't queue it
      call('INCR', 'rf:interrupts')
      end_job(part, 'cancelled')
    end
  end
  call('HSET', key, 'finished', NOW)
  if problem and problem ~= '' then call('HSET', key, 'error', problem) end
  set_status(id, status)
  local parent = parent_of(id)
  if parent and call('HEXISTS', job_key(parent), 'parts_sent') == 1 and call('HGET', job_key(parent), 'status') == 'pending' then
    enqueue(parent)
  end
  for _, next_id in ipairs(call('ZRANGE', 'rf:parked:' .. ON_BUDGET .. batch_of(id), 0, 1)) do enqueue(next_id) end
end

-- Add a finished job's result to its batch's totals, or with sign -1 take it out.
local function count_result(id, sign)
  if parent_of(id) then return end
  local names = {'findings', 'partial', 'reused'}
  for index, count in ipairs(call('HMGET', job_key(id), unpack(names))) do
    if count and count ~= '0' then call('HINCRBY', batch_key(batch_of(id)), names[index], sign * count) end
  end
end
