-- Bring a page of a batch's jobs from format 1 or 2 to format 3. ARGV: batch, the first number, the agents that
-- answer by id, and the detectors if the team reads packs.
-- Back then a job, a pack or a part was itself queued, leased and parked. Each that is unfinished
-- becomes a unit of the same id, so its journal, its lease and its place among the parked stay where they are.
local batch, first, judges, pack_readers = ARGV[1], tonumber(ARGV[2]), ARGV[3], ARGV[4]
local is_urgent = call('HGET', batch_key(batch), 'urgent') == '1'
go_on_when_full()

local MOVED = {lost = 'deaths', company = 'trial_size', parked_records = 'parked'}
for _, name in ipairs(words('worker trial strikes faults waiting_since parked_on waiting_for')) do MOVED[name] = name end

local function is_unfinished(id) return is_open(call('HGET', job_key(id), 'status')) end

-- The first release kept no digest of what a step was about. An answer by id can't be trusted without one.
-- A team that reads packs had other prompts for a part or a lone record. What its detectors said of that still holds.
local function migrate_journal(id)
  local key = journal_key(id)
  for _, step in ipairs(call('HKEYS', key)) do
    local agent = string.match(step, '^1:([^/]*)')
    local detector = not string.find(id, '-p', 1, true) and string.match(step, '^%x+:([^/]*)/%d+/%d+$')
    if agent and not has_word(judges, agent) or detector and has_word(pack_readers, detector) then
      call('HSET', key, '*' .. string.match(step, ':.*'), call('HGET', key, step))
      call('HDEL', key, step)
    end
  end
  for _, field in ipairs(call('HKEYS', job_key(id))) do
    if string.find(field, ROUND_ANSWER, 1, true) == 1 then
      if is_unfinished(id) then call('HSET', key, field, call('HGET', job_key(id), field)) end
      call('HDEL', job_key(id), field)
    end
  end
end

local function with_twins(jobs)
  local all = {}
  for _, job in ipairs(jobs) do
    all[#all + 1] = job
    for _, twin in ipairs(open_among(words(call('HGET', job_key(job), 'twins')))) do
      if call('HGET', job_key(twin), 'twin_of') == job then all[#all + 1] = twin end
    end
  end
  return table.concat(all, ' ')
end

local function make_unit(id, jobs, fields)
  local old, key = job_key(id), unit_key(id)
  migrate_journal(id)
  call('HSET', key, 'jobs', jobs, unpack(fields))
  copy_fields(old, key, {'started', 'attempts', 'trace', 'trail'})
  for before, name in pairs(MOVED) do
    local value = call('HGET', old, before)
    if value then call('HSET', key, name, value) end
    call('HDEL', old, before)
  end
  call('HSETNX', key, 'trial', 0)
  call('HSETNX', key, 'parked', 1)
  if is_urgent or call('HGET', old, 'urgent') == '1' then call('HSET', key, 'urgent', 1) end
  if call('HGET', old, 'status') == 'running' then copy_fields(old, key, {'token'}) end
  call('HDEL', old, 'token', 'trail', 'lane', 'alone')
  local reasons = call('HGET', key, 'parked_on')
  local is_waiting = call('HEXISTS', key, 'token') == 1 or reasons and not string.find(reasons, '^submission:')
  if not is_waiting then enqueue(id) end
end

local function migrate_pack(pack)
  if call('EXISTS', unit_key(pack)) == 1 or not is_unfinished(pack) then return end
  local reviewing, members, label = unpack(call('HMGET', job_key(pack), 'reviewing', 'members', 'label'))
  local jobs = {}
  for _, job in ipairs(words(reviewing or members)) do
    if call('HGET', job_key(job), 'pack') == pack then jobs[#jobs + 1] = job end
  end
  if #jobs == 0 then return end
  copy_fields(job_key(pack), unit_key(pack), USAGE)
  make_unit(pack, with_twins(jobs), {'label', label})
  call('DEL', job_key(pack))
end

local function migrate_parts(job)
  for _, part in ipairs(parts_of(job)) do
    local status, label, range, origins = unpack(call('HMGET', job_key(part), 'status', 'label', 'record', 'origins'))
    if is_open(status) then
      make_unit(part, with_twins({job}), {'label', label, 'whole', job, 'range', range, 'origins', origins})
      call('DEL', job_key(part))
      add_count('rf:totals', status, -1)
      if status == 'pending' then add_count(batch_key(batch), 'parts_pending', -1) end
      add_count(batch_key(batch), 'parts_left', 1)
    elseif status then
      migrate_journal(part)
    end
  end
end

for number = first, math.min(first + PAGE - 1, call('HGET', batch_key(batch), 'total') or 0) do
  local job = batch .. '-' .. number
  local format, pack, original, is_cut = unpack(call('HMGET', job_key(job), 'format', 'pack', 'twin_of', 'parts_sent'))
  if format and tonumber(format) < FORMAT then
    local unit = original and is_unfinished(original) and (call('HGET', job_key(original), 'pack') or original) or pack
    call('HSET', job_key(job), 'format', FORMAT)
    if call('HGET', job_key(job), 'urgent') == '0' then call('HDEL', job_key(job), 'urgent') end
    if is_urgent then call('HSET', job_key(job), 'urgent', 1) end
    migrate_parts(job)
    if unit then
      call('HSET', job_key(job), 'unit', unit)
      call('HDEL', job_key(job), 'waiting_for')
      if pack then migrate_pack(pack) end
    elseif is_unfinished(job) then
      make_unit(job, with_twins({job}), is_cut and {'cut', job} or {})
    else
      migrate_journal(job)
    end
  end
end
