-- A unit is what a worker reviews at once: the records of some jobs, or a range of one record.
-- It exists until it ends. One that is planned for a single job has that job's id.

-- Put a pending job in the unit that is planned for it, and return that unit's id.
local function join(job)
  local id, label, urgent, trace = unpack(call('HMGET', job_key(job), 'unit', 'label', 'urgent', 'trace'))
  id = id or job
  local jobs, attempts = unpack(call('HMGET', unit_key(id), 'jobs', 'attempts'))
  if jobs and has_word(jobs, job) then return id end
  if attempts then  -- It has begun without this job, and its prompts must stay as they were paid for.
    call('HSET', job_key(job), 'unit', id .. '+')
    return join(job)
  end
  call('HSET', unit_key(id), 'jobs', jobs and jobs .. ' ' .. job or job)
  if not jobs then
    if id ~= job then call('HSET', unit_key(id), 'label', 'the pack of ' .. label) end
    if urgent then call('HSET', unit_key(id), 'urgent', 1) end
    if trace then call('HSET', unit_key(id), 'trace', trace) end
    call('PERSIST', journal_key(id))
  end
  return id
end

-- A unit that takes over some of another's work, and goes on from where that one was.
local function derive(id, from, jobs, label)
  call('HSET', unit_key(id), 'jobs', jobs, 'label', label)
  copy_fields(unit_key(from), unit_key(id), {'started', 'urgent', 'trace'})
  call('PERSIST', journal_key(id))
end

-- Give a leased unit up, so that it can be queued or parked.
local function give_up(id)
  unlist(id)
  if call('HEXISTS', unit_key(id), 'whole') == 0 then set_status(open_among(jobs_of(id)), 'pending') end
end

-- Remove a unit. One that has no job's id leaves a report in the form of a job, for `show` and for its whole.
local function end_unit(id, status, payers)
  local key, batch = unit_key(id), batch_of(id)
  local jobs, label, whole, cut = unpack(call('HMGET', key, 'jobs', 'label', 'whole', 'cut'))
  if not jobs then return end
  unlist(id)
  if label or jobs ~= id then share_usage(call('HMGET', key, unpack(USAGE)), payers or words(jobs)) end
  if label then
    call('HSET', job_key(id), 'format', FORMAT, 'label', label, 'source', 'null', 'status', status, 'finished', NOW, 'jobs', jobs)
    copy_fields(key, job_key(id), {'started', 'attempts', 'trail', 'error', 'origins', unpack(USAGE)})
  end
  call('DEL', key)
  if whole then
    add_count(batch_key(batch), 'parts_left', -1)
    if status == 'done' then add_count(batch_key(batch), 'parts_done', 1) end
    local is_awaited = call('HEXISTS', unit_key(whole), 'parts_left') == 1
    if is_awaited and call('HINCRBY', unit_key(whole), 'parts_left', -1) <= 0 then enqueue(whole) end
  elseif label then
    local retention = call('HGET', batch_key(batch), 'retention')
    call('EXPIRE', job_key(id), retention)
    call('EXPIRE', journal_key(id), retention)
  end
  for _, part in ipairs(not whole and status ~= 'done' and parts_of(cut or words(jobs)[1]) or {}) do
    end_unit(part, 'cancelled')
  end
  for _, next_id in ipairs(parked_on(ON_BUDGET .. batch, 2)) do enqueue(next_id) end
end

local function fail_unit(id, problem)
  local key = unit_key(id)
  local jobs = call('HEXISTS', key, 'whole') == 0 and open_among(jobs_of(id)) or {}
  call('HSET', key, 'error', problem)
  for _, job in ipairs(jobs) do copy_fields(key, job_key(job), {'error', 'trail'}) end
  end_unit(id, 'failed')
  end_jobs(jobs, 'failed')
end

-- A unit goes on for as long as any of its jobs wants it.
local function cancel(job, reason)
  local status, id = unpack(call('HMGET', job_key(job), 'status', 'unit'))
  if not is_open(status) then return false end
  id = id or job
  if not is_served(batch_of(job)) then return discard(id) end
  local wanted = open_among(jobs_of(id))
  if #wanted == 1 and wanted[1] == job then
    end_unit(id, 'cancelled')
    call('INCR', 'rf:interrupts')
  end
  if reason ~= '' then call('HSET', job_key(job), 'error', reason) end
  end_jobs({job}, 'cancelled')
  return true
end
