-- Add a page of jobs to a batch, creating the batch with its first page.
-- ARGV: batch, its fields (JSON), spec, first number, whether they are urgent, the index, then for each job its
-- label, source, record and error, and its pack's or its twin's id if it has one.
-- Returns false if the batch can't take them.
local batch, fields, first, urgent = ARGV[1], cjson.decode(ARGV[2]), tonumber(ARGV[4]), ARGV[5]
local GROWS_FOR = 86400  -- Its results can't expire while it grows.
local key = batch_key(batch)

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

local queue = call('HGET', key, 'queue')
local has_rejections = call('HEXISTS', key, 'rejected') == 1
local pending, failed = 0, 0
for at = 7, #ARGV, 5 do
  local number = first + (at - 7) / 5
  if number > total then
    total = number
    local id, problem = batch .. '-' .. number, ARGV[at + 3]
    call('HSET', job_key(id), 'format', FORMAT, 'created', NOW, 'label', ARGV[at], 'source', ARGV[at + 1])
    if has_rejections then call('HSET', job_key(id), 'has_rejections', 1) end
    if problem == '' then
      pending = pending + 1
      call('HSET', job_key(id), 'status', 'pending', 'record', ARGV[at + 2])
      if fields.growing then call('HSET', job_key(id), 'urgent', urgent) end
      if fields.trace and (fields.growing or fields.expected == '1') then call('HSET', job_key(id), 'trace', fields.trace) end
      local carrier = ARGV[at + 4]
      if carrier == '' then
        add_to_queue(id, ARGV[at], queue, urgent == '1')
      elseif is_pack(carrier) then
        local is_waiting = is_open(call('HGET', job_key(carrier), 'status'))
        join_pack(id, carrier)
        if not is_waiting then park(carrier, ON_SUBMISSION .. batch, 'its batch is still being submitted') end
      else
        call('HSET', job_key(id), 'twin_of', carrier)
        add_to(carrier, 'twins', id)
        enqueue(id)
      end
    else
      failed = failed + 1
      call('HSET', job_key(id), 'status', 'failed', 'error', problem, 'finished', NOW)
    end
  end
end
call('HSET', key, 'total', total)
call('HINCRBY', 'rf:totals', 'pending', pending)
call('HINCRBY', 'rf:totals', 'failed', failed)
call('HINCRBY', key, 'failed', failed)
if call('HINCRBY', key, 'pending', pending) + call('HINCRBY', key, 'running', 0) == 0 then close_batch(batch) end
return total
