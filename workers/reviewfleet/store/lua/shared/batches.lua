-- Give a page of a batch's jobs the batch's own expiry, or none while it is open. The reaper does the later pages.
local function match_expiry(batch, first)
  local total, left = tonumber(call('HGET', batch_key(batch), 'total')) or 0, call('TTL', batch_key(batch))
  for number = first, math.min(first + PAGE - 1, total) do
    local ids = parts_of(batch .. '-' .. number)
    ids[#ids + 1] = batch .. '-' .. number
    for _, id in ipairs(ids) do
      for _, key in ipairs({job_key(id), journal_key(id)}) do
        if left < 0 then call('PERSIST', key) else call('EXPIRE', key, left + 1) end
      end
    end
  end
  if first + PAGE <= total then call('HSET', 'rf:expiring', batch, first + PAGE) else call('HDEL', 'rf:expiring', batch) end
end

-- A batch, and what it refers to, expires only while none of its jobs is unfinished.
local function open_batch(batch, is_new)
  local key = batch_key(batch)
  local fields = call('HMGET', key, 'spec', 'queue', 'signature')
  call('SADD', 'rf:open:' .. fields[2], batch)
  if call('HDEL', key, 'finished') == 0 and not is_new then return end
  call('PERSIST', key)
  call('PERSIST', index_key(batch))
  match_expiry(batch, call('HGET', 'rf:expiring', batch) == '1' and PAGE + 1 or 1)  -- 1: it was put off, below
  call('ZREM', 'rf:expiries', batch)
  call('HINCRBY', 'rf:spec:' .. fields[1], 'open', 1)
  call('PERSIST', 'rf:spec:' .. fields[1])
  if fields[3] then call('SET', 'rf:unfinished:' .. fields[3], batch) end
end

local function close_batch(batch)
  local key = batch_key(batch)
  local fields = call('HMGET', key, 'spec', 'queue', 'signature', 'retention', 'total', 'expected')
  call('SREM', 'rf:open:' .. fields[2], batch)
  if call('HSETNX', key, 'finished', NOW) == 0 then return end
  local retention, spec = tonumber(fields[4]), 'rf:spec:' .. fields[1]
  call('HDEL', key, 'paused', 'setup_error')
  call('UNLINK', slots_key(batch))
  call('EXPIRE', key, retention)
  call('EXPIRE', index_key(batch), retention)
  if call('HEXISTS', key, 'growing') == 1 and tonumber(fields[5]) > 20 then
    call('HSET', 'rf:expiring', batch, 1)  -- It may open again at once, so this is left to the reaper.
  else
    match_expiry(batch, 1)
  end
  call('ZADD', 'rf:expiries', NOW + retention, batch)
  local needed_until = math.max(tonumber(call('HGET', spec, 'needed_until')) or 0, math.ceil(NOW + retention))
  call('HSET', spec, 'needed_until', needed_until)
  if call('HINCRBY', spec, 'open', -1) <= 0 then call('EXPIREAT', spec, needed_until) end
  if fields[3] then
    -- A batch whose submitter stopped half-way can still be picked up.
    local whole = tonumber(fields[5]) >= tonumber(fields[6])
    call('EXPIRE', 'rf:unfinished:' .. fields[3], whole and 0 or retention)
  end
end

-- The first reason stands. Returns whether this one is it.
local function pause(batch, cause, why)
  if call('HSETNX', batch_key(batch), 'paused', why) == 0 then return false end
  call('HSET', batch_key(batch), 'pause_cause', cause)
  call('INCR', 'rf:interrupts')
  return true
end

-- Hosts are asked for a batch only while it runs.
local function is_visited(visit, queue)
  local state = call('HMGET', batch_key(batch_of(visit)), 'queue', 'paused', 'finished', 'lost')
  return state[1] == queue and not (state[2] or state[3] or state[4])
end
