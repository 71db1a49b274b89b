-- Lease a queued unit to a worker. A duplicate message finds nothing to claim.
-- `trial` is 0, or the number of suspects that the worker runs together, with nothing else beside them.
-- Returns the unit's fields, its batch's, its slices and its journal.
local id, token, worker, queue, lease, trial, setup = unpack(ARGV)
local key, batch = unit_key(id), batch_of(id)
go_on_when_full()

-- Equal records are one slice. Each has its text, its label, the size that it was cut by, its jobs, and its surroundings.
local function slices_of(jobs, range)
  local slices, by_text = {}, {}
  for _, job in ipairs(jobs) do
    local text, label, part_size, around = unpack(
      call('HMGET', job_key(job), range and 'label' or 'record', 'label', 'part_size', 'surroundings'))
    text = text and (range or text)
    around = not range and around or ''
    local whole = text and text .. around
    if text and not by_text[whole] then
      by_text[whole] = {text, label, part_size or '0', {}, around}
      slices[#slices + 1] = by_text[whole]
    end
    if text then table.insert(by_text[whole][4], job) end
  end
  return slices
end

-- Start only as many units as the budget can finish, so that it buys results and not the first call of each.
local function park_if_over_budget(size)
  local spend = call('HMGET', batch_key(batch), 'max_tokens', 'job_tokens', 'running', 'done', 'reused', 'parts_running',
                     'parts_done', 'max_cost', 'job_cost')
  local running = (spend[3] or 0) + (spend[6] or 0)
  if running == 0 then return false end
  local paid_for = (spend[4] or 0) - (spend[5] or 0) + (spend[7] or 0)
  local function fits(limit, spent, guess)
    -- Until a job has finished there is only a guess, and a model that thinks aloud costs several times that.
    return not limit or spent + (running + size) * (paid_for > 0 and spent / paid_for or 8 * guess) <= tonumber(limit)
  end
  local tokens, cost = spent_by(batch)
  if fits(spend[1], tokens, math.max(spend[2] or 0, 1000)) and fits(spend[8], cost, spend[9] or 0) then return false end
  park(id, ON_BUDGET .. batch, 'the jobs already running may use up the budget')
  return true
end

local function park_if_unable()
  local problem = call('GET', unable_key(batch, setup))
  if problem then park(id, ON_WORKER .. batch, 'it is left to other workers: ' .. problem) end
  return problem
end

local place, reasons, held, attempts, range = unpack(call('HMGET', key, 'queue', 'parked_on', 'token', 'attempts', 'range'))
local is_offered = held == token or trial == '0' and place == queue or trial ~= '0' and reasons == ON_ISOLATION .. queue
if not is_offered then
  if call('EXISTS', key) == 0 then
    leave_queue(id, queue)
    call('SREM', slots_key(batch), id)
  end
  return false
end
if not is_served(batch) then return discard(id) end
if tonumber(call('HGET', batch_key(batch), 'format')) > FORMAT then return false end  -- Left for a newer worker.

-- A job that is cancelled after the first claim stays, or the calls that were paid for would be asked in other words.
local open = open_among(jobs_of(id))
if #open == 0 then return end_unit(id, 'cancelled') end
local jobs = attempts and jobs_of(id) or open
local slices, is_budgeted = slices_of(jobs, range), has_budget(batch) == 1

if held ~= token then
  if is_budgeted then
    write_off_reservations(batch, id)
    pause_if_over_budget(batch)
  end
  if park_if_paused(id) or park_if_unable() or is_budgeted and park_if_over_budget(#slices) then return false end
  local sent_at = not call('ZSCORE', urgent_key(queue), id) and call('ZSCORE', queued_key(queue), id)
  if sent_at and sent_at ~= UNSENT then call('SET', 'rf:taken:' .. queue, sent_at, 'EX', 3600) end
  unlist(id)
  call('SADD', slots_key(batch), id)
  call('HSET', key, 'token', token, 'worker', worker, 'trial', trial, 'jobs', table.concat(jobs, ' '), 'attempts', (attempts or 0) + 1)
  call('HSETNX', key, 'started', NOW)
  if range then add_count(batch_key(batch), 'parts_running', 1) else set_status(open, 'running') end
  for _, job in ipairs(range and {} or open) do
    call('HSETNX', job_key(job), 'started', NOW)
    call('HINCRBY', job_key(job), 'attempts', 1)
  end
end

local how = call('HMGET', batch_key(batch), 'setup_error', 'spec', 'model', 'indexed', 'fresh', 'priority', 'trace')
if how[1] then return fail_unit(id, how[1]) end
call('ZADD', 'rf:leases', NOW + lease, id)
how[1] = is_budgeted and 1 or 0
local own = call('HMGET', key, 'started', 'urgent', 'whole', 'cut', 'strikes', 'trail', 'trace')
own[#own + 1] = call('HGET', job_key(jobs[1]), 'created') or own[1]
return {own, how, slices, call('HGETALL', journal_key(id))}
