-- A job is one record's review, as its submitter sees it. Only units are queued, leased and parked.

local function open_among(jobs)
  local open = {}
  for _, job in ipairs(jobs) do
    if is_open(call('HGET', job_key(job), 'status')) then open[#open + 1] = job end
  end
  return open
end

-- Every change of status goes through here, so that the counts stay true. The jobs are of one batch.
local function set_status(jobs, status)
  local moved, count = {}, 0
  for _, job in ipairs(jobs) do
    local before = call('HGET', job_key(job), 'status')
    if before and before ~= status then
      call('HSET', job_key(job), 'status', status)
      moved[before], count = (moved[before] or 0) + 1, count + 1
    end
  end
  if count == 0 then return end
  local batch = batch_of(jobs[1])
  add_count(batch_key(batch), status, count)
  add_count('rf:totals', status, count)
  for before, some in pairs(moved) do
    add_count(batch_key(batch), before, -some)
    if is_open(before) then add_count('rf:totals', before, -some) else open_batch(batch) end
  end
  if is_open(status) then return end
  local counts = call('HMGET', batch_key(batch), 'pending', 'running')
  if (counts[1] or 0) + (counts[2] or 0) == 0 then close_batch(batch) end
end

-- Add a finished job's result to its batch's totals, or with sign -1 take it out.
local function count_result(job, sign)
  local names = {'findings', 'partial', 'reused'}
  for at, count in ipairs(call('HMGET', job_key(job), unpack(names))) do
    add_count(batch_key(batch_of(job)), names[at], sign * (count or 0))
  end
end

local function end_jobs(jobs, status)
  for _, job in ipairs(jobs) do
    call('HSET', job_key(job), 'finished', NOW)
    if status == 'done' then count_result(job, 1) end
    local task = call('HGET', job_key(job), 'task')
    if task then call('ZADD', 'rf:awaited', 'XX', 0, task) end
  end
  set_status(jobs, status)
end

-- Divide `amounts` of USAGE evenly among the jobs, so that they add up to their batch.
local function share_usage(amounts, jobs)
  local stored = {}
  for _, job in ipairs(jobs) do
    if call('EXISTS', job_key(job)) == 1 then stored[#stored + 1] = job end
  end
  for at, name in ipairs(USAGE) do
    local left = tonumber(amounts[at]) or 0
    for number, job in ipairs(stored) do
      local share = math.ceil(left / (#stored - number + 1))
      add_count(job_key(job), name, share)
      left = left - share
    end
  end
end
