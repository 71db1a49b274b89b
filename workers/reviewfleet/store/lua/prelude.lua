-- Shared by every script. Each script is one atomic step, and safe to send twice: a caller
-- that loses its connection can't know whether the first try ran.

local SUSPECT_AFTER = 2  -- lost leases after which a job runs alone

local USAGE = {'calls', 'prompt_tokens', 'completion_tokens', 'cached_tokens', 'priced_calls', 'nanodollars'}

local call = redis.call
local clock = call('TIME')
local NOW = clock[1] + clock[2] / 1e6

local function job_key(id) return 'rf:job:' .. id end
local function journal_key(id) return 'rf:journal:' .. id end
local function batch_key(batch) return 'rf:batch:' .. batch end
local function index_key(batch) return 'rf:index:' .. batch end
local function batch_of(id) return string.match(id, '^[^-]+') end
local function parent_of(id) return string.match(id, '^(.+)%.') end  -- of a large record's part
local function is_pack(id) return string.find(id, PACK_MARK, 1, true) ~= nil end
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

-- The unfinished jobs in a list that a job keeps: a pack's 'members', or a record's 'twins'.
local function open_among(id, list)
  local open = {}
  for other in string.gmatch(call('HGET', job_key(id), list) or '', '%S+') do
    if is_open(call('HGET', job_key(other), 'status')) then open[#open + 1] = other end
  end
  return open
end

local function add_to(id, list, other)
  local listed = call('HGET', job_key(id), list) or ' '
  if not string.find(listed, ' ' .. other .. ' ', 1, true) then call('HSET', job_key(id), list, listed .. other .. ' ') end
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
  if is_pack(id) then  -- It is not counted itself. Its records wait and run with it.
    for _, member in ipairs(is_open(status) and open_among(id, 'members') or {}) do
      if call('HGET', job_key(member), 'status') ~= status then set_status(member, status) end
    end
    return
  end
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
    local records = call('HGET', key, 'parked_records') or 1
    call('HINCRBY', batch_key(batch_of(id)), 'parked', 0 - records)
    call('HINCRBY', 'rf:totals', 'parked', 0 - records)
    for _, member in ipairs(open_among(id, 'members')) do call('HDEL', job_key(member), 'waiting_for') end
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
  local members = open_among(id, 'members')
  for _, member in ipairs(members) do call('HSET', job_key(member), 'waiting_for', waiting_for) end
  if is_pack(id) then call('HSET', job_key(id), 'parked_records', math.max(#members, 1)) end
  call('HINCRBY', batch_key(batch_of(id)), 'parked', math.max(#members, 1))
  call('HSET', batch_key(batch_of(id)), 'waiting_for', waiting_for)
  call('HINCRBY', 'rf:totals', 'parked', math.max(#members, 1))
  for reason in string.gmatch(reasons, '%S+') do
    call('ZADD', 'rf:parked:' .. reason, NOW, id)
    call('HSET', 'rf:waits', reason, waiting_for)
  end
end

-- Put a record's job in a pack, and open the pack if it is new or has ended.
local function join_pack(id, pack)
  local key = job_key(pack)
  if call('EXISTS', key) == 0 then
    call('HSET', key, 'format', FORMAT, 'created', NOW, 'source', 'null', 'record', cjson.encode(pack),
         'label', 'the pack of ' .. call('HGET', job_key(id), 'label'))
  end
  call('HSET', job_key(id), 'pack', pack)
  add_to(pack, 'members', id)
  if not is_open(call('HGET', key, 'status')) then
    call('HDEL', key, 'error', 'finished', 'trail', 'token', 'lost', 'strikes', 'faults', 'waiting_since', 'reviewing')
    call('HSET', key, 'status', 'pending')
    call('PERSIST', key)
    call('PERSIST', journal_key(pack))
  end
end

local queued_packs = {}  -- by this script

local function enqueue(id)
  local pack, original = unpack(call('HMGET', job_key(id), 'pack', 'twin_of'))
  if original and is_open(call('HGET', job_key(original), 'status')) then
    return call('HSET', job_key(id), 'waiting_for', 'it is the same as ' .. original .. ', whose result it will take')
  elseif original then
    call('HDEL', job_key(id), 'twin_of')
  elseif pack then
    join_pack(id, pack)
    if queued_packs[pack] or call('HGET', job_key(pack), 'status') == 'running' then return end
    queued_packs[pack] = true
    call('HDEL', job_key(pack), 'waiting_since')
    id = pack
  end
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

-- Add a finished job's result to its batch's totals, or with sign -1 take it out.
local function count_result(id, sign)
  if parent_of(id) then return end
  local names = {'findings', 'partial', 'reused'}
  for index, count in ipairs(call('HMGET', job_key(id), unpack(names))) do
    if count and count ~= '0' then call('HINCRBY', batch_key(batch_of(id)), names[index], sign * count) end
  end
end

local function copy_fields(from, to, names)
  for at, value in ipairs(call('HMGET', job_key(from), unpack(names))) do
    if value then call('HSET', job_key(to), names[at], value) end
  end
end

-- Divide what a pack has spent evenly among these of its records, so that the records add up to the batch.
local function share_usage(pack, members)
  for _, name in ipairs(#members > 0 and USAGE or {}) do
    local left = tonumber(call('HGET', job_key(pack), name)) or 0
    call('HDEL', job_key(pack), name)
    for at, member in ipairs(members) do
      local share = math.ceil(left / (#members - at + 1))
      if share > 0 then call('HINCRBY', job_key(member), name, string.format('%d', share)) end
      left = left - share
    end
  end
end

local RESULT = {'format', 'result', 'possible', 'texts', 'findings', 'partial', 'notes', 'answered_by', 'trail', 'dropped'}

local function twins_of(id)
  local twins = {}
  for _, twin in ipairs(open_among(id, 'twins')) do
    if call('HGET', job_key(twin), 'twin_of') == id then twins[#twins + 1] = twin end
  end
  return twins
end

-- The first twin of a cancelled job takes its place, and what it has paid for.
local function hand_on_to_twin(id)
  local twins = twins_of(id)
  local heir = table.remove(twins, 1)
  if not heir then return end
  call('HDEL', job_key(heir), 'twin_of', 'waiting_for')
  call('HSET', job_key(heir), 'heir_of', id, 'twins', ' ' .. table.concat(twins, ' ') .. ' ')
  for _, twin in ipairs(twins) do call('HSET', job_key(twin), 'twin_of', heir) end
  copy_fields(id, heir, {'pack', 'review'})
  local steps = call('HGETALL', journal_key(id))
  for at = 1, #steps, 2 do call('HSETNX', journal_key(heir), steps[at], steps[at + 1]) end
  enqueue(heir)
end

local end_job

local function end_twins(id, status, problem)
  for _, twin in ipairs(twins_of(id)) do
    copy_fields(id, twin, RESULT)
    call('HSET', job_key(twin), 'attempts', 1)
    if status == 'done' then call('HSET', job_key(twin), 'reused', 1, 'reused_from', id) end
    count_result(twin, 1)
    end_job(twin, status, problem)
  end
end

local function end_members(pack, status, problem)
  local members = status == 'done' and {} or open_among(pack, 'members')
  share_usage(pack, members)
  for _, member in ipairs(members) do
    if status == 'failed' then copy_fields(pack, member, {'trail'}) end
    call('HSETNX', job_key(member), 'attempts', status == 'failed' and 1 or 0)
    end_job(member, status, problem)
  end
  local retention = call('HGET', batch_key(batch_of(pack)), 'retention')
  call('EXPIRE', job_key(pack), retention)
  call('EXPIRE', journal_key(pack), retention)
end

local function cancel_parts(id)
  for _, part in ipairs(parts_of(id)) do
    if is_open(call('HGET', job_key(part), 'status')) then
      call('HDEL', job_key(id), 'parts_sent')  -- so that its last part doesn't queue it
      call('INCR', 'rf:interrupts')
      end_job(part, 'cancelled')
    end
  end
end

function end_job(id, status, problem)
  local key, parent = job_key(id), parent_of(id)
  local pack = call('HGET', key, 'pack')
  if status == 'cancelled' then
    hand_on_to_twin(id)
    if pack and is_open(call('HGET', job_key(pack), 'status')) and #open_among(pack, 'members') == 1 then
      return end_job(pack, status, problem)  -- Its last record is this one.
    end
  end
  unlist(id)
  call('ZREM', 'rf:leases', id)
  cancel_parts(id)
  call('HSET', key, 'finished', NOW)
  if problem and problem ~= '' then call('HSET', key, 'error', problem) end
  set_status(id, status)
  if is_pack(id) then end_members(id, status, problem) else end_twins(id, status, problem) end
  if parent and call('HEXISTS', job_key(parent), 'parts_sent') == 1 and call('HGET', job_key(parent), 'status') == 'pending' then
    enqueue(parent)
  end
  if pack then return end
  for _, next_id in ipairs(call('ZRANGE', 'rf:parked:' .. ON_BUDGET .. batch_of(id), 0, 1)) do enqueue(next_id) end
end

-- Replace a pack by two, so that whatever stopped it comes to stand alone. False if it has one record.
local function halve(pack)
  local members = open_among(pack, 'members')
  local _, reviewed = string.gsub(call('HGET', job_key(pack), 'reviewing') or '', '%S+', '')
  if #members < 2 and reviewed <= #members then return false end  -- A cancelled record may be the cause too.
  share_usage(pack, members)
  set_status(pack, 'pending')
  call('HDEL', job_key(pack), 'members')
  local steps, halves = call('HGETALL', journal_key(pack)), {pack .. 'a', pack .. 'b'}
  for at, member in ipairs(members) do join_pack(member, halves[at <= #members / 2 and 1 or 2]) end
  for _, half in ipairs(#members > 1 and halves or {halves[2]}) do
    copy_fields(pack, half, {'record', 'started', 'lost', 'review'})
    for at = 1, #steps, 2 do call('HSETNX', journal_key(half), steps[at], steps[at + 1]) end
    if call('HGET', job_key(half), 'status') == 'pending' then enqueue(half) end
  end
  call('DEL', journal_key(pack))
  end_job(pack, 'done')
  return true
end
