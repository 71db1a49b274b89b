-- Lease a pending job to a worker. A duplicate message finds nothing to claim.
-- `trial` is 0, or the number of suspects that the worker runs together, with nothing else beside them.
local id, token, worker, queue, lease, trial, setup = unpack(ARGV)
local key, batch = job_key(id), batch_key(batch_of(id))
go_on_when_full()
hungry[lane_named(queue, NEW)] = true

-- Start only as many jobs as the budget can finish, so that it buys results and not the first call of each.
local function park_if_over_budget()
  local spend = call('HMGET', batch, 'max_tokens', 'job_tokens', 'running', 'done', 'reused', 'parts_running',
                     'parts_done', 'max_cost', 'job_cost')
  local running = (spend[3] or 0) + (spend[6] or 0)
  if running == 0 then return false end
  local starting = running + math.max(#open_among(id, 'members'), 1)
  local paid_for = (spend[4] or 0) - (spend[5] or 0) + (spend[7] or 0)
  local function fits(limit, spent, guess)
    -- Until a job has finished there is only a guess, and a model that thinks aloud costs several times that.
    return not limit or spent + starting * (paid_for > 0 and spent / paid_for or 8 * guess) <= tonumber(limit)
  end
  local tokens, cost = spent_by(batch_of(id))
  if fits(spend[1], tokens, math.max(spend[2] or 0, 1000)) and fits(spend[8], cost, spend[9] or 0) then return false end
  park(id, ON_BUDGET .. batch_of(id), 'the jobs already running may use up the budget')
  return true
end

local function park_if_unable()
  local problem = call('GET', unable_key(batch_of(id), setup))
  if problem then park(id, ON_WORKER .. batch_of(id), 'it is left to other workers: ' .. problem) end
  return problem
end

if not holds(id, token) then
  local job = call('HMGET', key, 'status', 'parked_on', 'format')
  local offered = trial ~= '0' and job[2] == ON_ISOLATION .. queue or trial == '0' and lane_of(id)
  if job[1] ~= 'pending' or not offered or call('HGET', batch, 'queue') ~= queue then return false end
  if tonumber(job[3]) > FORMAT then return false end  -- left for a newer worker
  if call('HEXISTS', key, 'attempts') == 1 then write_off_reservations(batch_of(id), id) end
  pause_if_over_budget(batch_of(id))
  if park_if_paused(id) or park_if_unable() or park_if_over_budget() then return false end
  unlist(id)
  set_status(id, 'running')
  call('HSET', key, 'token', token, 'worker', worker, 'trial', trial, 'alone', trial == '1' and 1 or 0)
  take_slot(id)
  call('HSETNX', key, 'started', NOW)
  call('HINCRBY', key, 'attempts', 1)
end
local how = call('HMGET', batch, 'spec', 'urgent', 'fresh', 'setup_error', 'model', 'indexed', 'priority')
if how[4] then return end_job(id, 'failed', how[4]) end
call('ZADD', 'rf:leases', NOW + lease, id)
local job = call('HMGET', key, 'record', 'started', 'part_size', 'parts_sent', 'parts_left', 'urgent', 'trail')
return {job[1], job[2], how[1], how[5], how[6] or '0', job[6] or how[2], how[3] or '0', job[3] or '0', job[4] and job[5] or '', job[7] or '[]',
        how[7] or '1', call('HGETALL', journal_key(id)), has_budget(batch_of(id))}
