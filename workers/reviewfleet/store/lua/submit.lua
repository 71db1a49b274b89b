-- Add a page of jobs to a batch, creating the batch with its first page.
-- ARGV: batch, its fields (JSON), spec, first number, whether they are urgent, the index, then for each job its
-- label, source, record and error, its unit if it shares one, whether it is that unit's last, and its surroundings.
-- Returns false if the batch can't take them.
local batch, fields, first, urgent = ARGV[1], cjson.decode(ARGV[2]), tonumber(ARGV[4]), ARGV[5]
local GROWS_FOR = 86400  -- Its results can't expire while it grows.
local key, task = batch_key(batch), fields.task
fields.task = nil
local tied = task and call('HGET', 'rf:task:' .. task, 'job')
if tied and tied ~= batch .. '-' .. first then return false end  -- Another delivery of the task came first.

local memory = redis.pcall('INFO', 'memory')
if type(memory) == 'string' then
  local limit = tonumber(string.match(memory, '\nmaxmemory:(%d+)')) or 0
  -- The last fifth is kept for the journals and results of jobs already accepted.
  if limit > 0 and tonumber(string.match(memory, 'used_memory:(%d+)')) > 0.8 * limit then
    return redis.error_reply('OOM no room for new jobs')
  end
end

local before = call('HMGET', key, 'total', 'created', 'paused', 'queue', 'setup_error')
local total = tonumber(before[1]) or 0
if first > total + 1 or before[1] and not is_served(batch) then return false end  -- Redis has lost it.
if fields.growing and total > 0 and first > total then
  if before[3] or before[5] or before[4] ~= fields.queue or NOW - before[2] > GROWS_FOR then return false end
  call('HSET', key, 'expected', fields.expected, 'label', fields.label)
end

if not before[1] then
  call('HSET', key, 'format', FORMAT, 'created', NOW, 'total', 0, 'redis_run', redis_run())
  for name, value in pairs(fields) do call('HSET', key, name, value) end
  if ARGV[6] ~= '' then call('HSET', key, 'indexed', 1) end
  call('ZADD', 'rf:batches', NOW, batch)
end
-- For a batch that is picked up too, since Redis may have evicted them.
call('HSETNX', 'rf:spec:' .. fields.spec, 'body', ARGV[3])
if ARGV[6] ~= '' then call('SETNX', index_key(batch), ARGV[6]) end
open_batch(batch, not before[1])

local extras = {}
if call('HEXISTS', key, 'rejected') == 1 then extras.has_rejections = 1 end
if urgent == '1' then extras.urgent = 1 end
if fields.growing or fields.expected == '1' then extras.trace = fields.trace end

local pending, failed = 0, 0
for at = 7, #ARGV, 7 do
  local number = first + (at - 7) / 7
  if number > total then
    total = number
    local job, label, source, record, problem, unit, is_last, around = batch .. '-' .. number, unpack(ARGV, at, at + 6)
    call('HSET', job_key(job), 'format', FORMAT, 'created', NOW, 'label', label, 'source', source)
    for name, value in pairs(extras) do call('HSET', job_key(job), name, value) end
    if problem == '' then
      pending = pending + 1
      call('HSET', job_key(job), 'status', 'pending', 'record', record)
      if around ~= '' then call('HSET', job_key(job), 'surroundings', around) end
      if unit ~= '' then call('HSET', job_key(job), 'unit', unit) end
      unit = join(job)
      if is_last == '1' then enqueue(unit) end
    else
      failed = failed + 1
      call('HSET', job_key(job), 'status', 'failed', 'error', problem, 'finished', NOW)
    end
  end
end

-- In the same step as its job, so that a task which is delivered again after its worker's death gets no second one.
if task and call('HSETNX', 'rf:task:' .. task, 'job', batch .. '-' .. first) == 1 then
  call('EXPIRE', 'rf:task:' .. task, fields.retention)
end
call('HSET', key, 'total', total)
call('HINCRBY', 'rf:totals', 'pending', pending)
call('HINCRBY', 'rf:totals', 'failed', failed)
call('HINCRBY', key, 'failed', failed)
if call('HINCRBY', key, 'pending', pending) + call('HINCRBY', key, 'running', 0) == 0 then close_batch(batch) end
return total
