-- Add a page of jobs to a batch, creating the batch with its first page.
-- ARGV: batch, its fields (JSON), spec, first number, then label, source, record, error for each job.
local batch, fields, first = ARGV[1], cjson.decode(ARGV[2]), tonumber(ARGV[4])
local key = batch_key(batch)

local memory = redis.pcall('INFO', 'memory')
if type(memory) == 'string' then
  local limit = tonumber(string.match(memory, '\nmaxmemory:(%d+)')) or 0
  -- The last fifth is kept for the journals and results of jobs already accepted.
  if limit > 0 and tonumber(string.match(memory, 'used_memory:(%d+)')) > 0.8 * limit then
    return redis.error_reply('OOM no room for new jobs')
  end
end

if call('EXISTS', key) == 0 then
  call('HSET', key, 'format', FORMAT, 'created', NOW, 'total', 0)
  for name, value in pairs(fields) do call('HSET', key, name, value) end
  call('HSETNX', 'rf:spec:' .. fields.spec, 'body', ARGV[3])
  call('ZADD', 'rf:batches', NOW, batch)
end
open_batch(batch)

local stored = call('HMGET', key, 'total', 'queue', 'urgent', 'retention')
local has_rejections = call('HEXISTS', key, 'rejected') == 1
local total, pending, failed = tonumber(stored[1]), 0, 0
for at = 5, #ARGV, 4 do
  local number = first + (at - 5) / 4
  if number > total then
    total = number
    local id, problem = batch .. '-' .. number, ARGV[at + 3]
    call('HSET', job_key(id), 'format', FORMAT, 'created', NOW, 'label', ARGV[at], 'source', ARGV[at + 1])
    if has_rejections then call('HSET', job_key(id), 'has_rejections', 1) end
    if problem == '' then
      pending = pending + 1
      call('HSET', job_key(id), 'status', 'pending', 'record', ARGV[at + 2])
      send(id, ARGV[at], stored[2], stored[3] == '1' and URGENT or NEW)
    else
      failed = failed + 1
      call('HSET', job_key(id), 'status', 'failed', 'error', problem, 'finished', NOW)
      call('EXPIRE', job_key(id), stored[4])
    end
  end
end
call('HSET', key, 'total', total)
call('HINCRBY', 'rf:totals', 'pending', pending)
call('HINCRBY', 'rf:totals', 'failed', failed)
call('HINCRBY', key, 'failed', failed)
if call('HINCRBY', key, 'pending', pending) + call('HINCRBY', key, 'running', 0) == 0 then close_batch(batch) end
return total
