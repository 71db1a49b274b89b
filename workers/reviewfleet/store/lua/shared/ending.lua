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
  if not is_stored(id) then return discard(id) end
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
  for _, next_id in ipairs(parked_on(ON_BUDGET .. batch_of(id), 2)) do enqueue(next_id) end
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
    copy_fields(pack, half, {'record', 'started', 'lost', 'company', 'review'})
    for at = 1, #steps, 2 do call('HSETNX', journal_key(half), steps[at], steps[at + 1]) end
    if call('HGET', job_key(half), 'status') == 'pending' then enqueue(half) end
  end
  call('DEL', journal_key(pack))
  end_job(pack, 'done')
  return true
end
