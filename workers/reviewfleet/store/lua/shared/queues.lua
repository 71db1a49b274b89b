-- A unit is in one place at a time: queued, leased, parked, or waiting for the units that it was cut into.
-- A queued unit waits in its batch's backlog until `dispatch` gives it a turn, and then has a message with Celery.
local UNSENT = 'inf'  -- Its score among the queued. Once it is sent, that is the time.
local SUSPECT_AFTER = 2  -- Deaths of its workers, after which a unit runs apart from ordinary ones.

local function queued_key(queue) return 'rf:queued:' .. queue end
local function urgent_key(queue) return 'rf:urgent:' .. queue end
local function turns_key(queue) return 'rf:turns:' .. queue end
local function backlog_key(queue, batch) return 'rf:backlog:' .. queue .. ':' .. batch end

local function jobs_of(id) return words(call('HGET', unit_key(id), 'jobs')) end

local function leave_backlog(id, queue)
  local backlog = backlog_key(queue, batch_of(id))
  call('ZREM', backlog, id)
  if call('EXISTS', backlog) == 0 then call('ZREM', turns_key(queue), batch_of(id)) end
end

local function leave_queue(id, queue)
  leave_backlog(id, queue)
  call('ZREM', queued_key(queue), id)
  call('ZREM', urgent_key(queue), id)
end

local function leave_parking(id, reason)
  call('ZREM', 'rf:parked:' .. reason, id)
  if call('EXISTS', 'rf:parked:' .. reason) == 0 then call('HDEL', 'rf:waits', reason) end
end

-- Take a unit out of wherever it is. Its jobs' status is left to the caller.
local function unlist(id)
  local batch = batch_of(id)
  local queue, reasons, parked, token, whole = unpack(call('HMGET', unit_key(id), 'queue', 'parked_on', 'parked', 'token', 'whole'))
  call('SREM', slots_key(batch), id)
  if queue then leave_queue(id, queue) end
  if token then call('ZREM', 'rf:leases', id) end
  if token and whole and is_served(batch) then add_count(batch_key(batch), 'parts_running', -1) end
  if reasons then
    for _, reason in ipairs(words(reasons)) do leave_parking(id, reason) end
    call('ZREM', 'rf:patience', id)
    if is_served(batch) then add_count(batch_key(batch), 'parked', -parked) end
    add_count('rf:totals', 'parked', -parked)
  end
  call('HDEL', unit_key(id), 'queue', 'parked_on', 'waiting_for', 'token')
end

-- What is left of a unit whose batch is gone. Its jobs stay for a while, to be shown as lost.
local function discard(id)
  unlist(id)
  for _, job in ipairs(open_among(jobs_of(id))) do
    call('EXPIRE', job_key(job), 7 * 86400)
    call('UNLINK', journal_key(job))
  end
  call('UNLINK', unit_key(id), journal_key(id))
end

-- Hold a unit in no slot until any of `reasons` (separated by spaces) is lifted.
local function park(id, reasons, waiting_for)
  unlist(id)
  local batch = batch_key(batch_of(id))
  local records = call('HEXISTS', unit_key(id), 'whole') == 1 and 1 or #open_among(jobs_of(id))
  call('HSET', unit_key(id), 'parked_on', reasons, 'waiting_for', waiting_for, 'parked', records)
  call('HSET', batch, 'waiting_for', waiting_for)
  add_count(batch, 'parked', records)
  add_count('rf:totals', 'parked', records)
  for _, reason in ipairs(words(reasons)) do
    call('ZADD', 'rf:parked:' .. reason, NOW, id)
    call('HSET', 'rf:waits', reason, waiting_for)
  end
end

local function park_if_paused(id)
  local paused = call('HGET', batch_key(batch_of(id)), 'paused')
  if paused then park(id, ON_PAUSE .. batch_of(id), 'its batch is paused: ' .. paused) end
  return paused
end

-- The first units that wait for `reason`. An entry that an evicted unit left behind must not block the others.
local function parked_on(reason, count)
  local ids = {}
  for _, id in ipairs(call('ZRANGE', 'rf:parked:' .. reason, 0, PAGE - 1)) do
    if #ids == count then break end
    if not is_served(batch_of(id)) then discard(id) end
    if has_word(call('HGET', unit_key(id), 'parked_on') or '', reason) then ids[#ids + 1] = id else leave_parking(id, reason) end
  end
  return ids
end

-- The parts of a unit that are still to be reviewed. It waits for them, if there are any.
local function wait_for_parts(id)
  local cut, left = call('HGET', unit_key(id), 'cut'), {}
  for _, part in ipairs(cut and parts_of(cut) or {}) do
    if call('EXISTS', unit_key(part)) == 1 then left[#left + 1] = part end
  end
  if #left > 0 then
    local why = 'it was split, and its ' .. call('HGET', job_key(cut), 'parts') .. ' parts are being reviewed'
    call('HSET', unit_key(id), 'parts_left', #left, 'waiting_for', why)
  end
  return left
end

local function enqueue(id)
  local batch, key = batch_of(id), unit_key(id)
  local queue = is_served(batch)
  local jobs, started, urgent, deaths, cut = unpack(call('HMGET', key, 'jobs', 'started', 'urgent', 'deaths', 'cut'))
  if not (queue and jobs) then return discard(id) end
  unlist(id)
  if cut and #wait_for_parts(id) > 0 then return end
  if (tonumber(deaths) or 0) >= SUSPECT_AFTER then
    return park(id, ON_ISOLATION .. queue, 'it was on two workers that died, so it waits to run apart from other jobs')
  end
  -- Units that have started go first, and otherwise the batch's own order holds.
  call('ZADD', backlog_key(queue, batch), string.match(jobs, '%-(%d+)') - (started and 2 ^ 40 or 0), id)
  call('ZADD', turns_key(queue), 'NX', 0, batch)
  call('ZADD', queued_key(queue), UNSENT, id)
  if urgent then call('ZADD', urgent_key(queue), UNSENT, id) end
  call('HSET', key, 'queue', queue)
end
