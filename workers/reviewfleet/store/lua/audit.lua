-- Look through a page of a batch for what a Redis that evicts keys has taken, and queue again what lost its place.
-- ARGV: batch, and the first number. Returns how many of these jobs are pending and running, and the same of their parts.
local batch, first = ARGV[1], tonumber(ARGV[2])
go_on_when_full()

-- A call for a batch interface can't be sent without its body. Its job asks again when the rounds have run out.
local calls, bodies = 'rf:calls:' .. batch, 'rf:bodies:' .. batch
if first == 1 and call('HLEN', calls) ~= call('HLEN', bodies) then
  for _, name in ipairs(call('HKEYS', calls)) do
    if call('HEXISTS', bodies, name) == 0 then call('HDEL', calls, name) end
  end
end

local function will_be_woken(id, reasons)
  for reason in string.gmatch(reasons, '%S+') do
    if not call('ZSCORE', 'rf:parked:' .. reason, id) or call('HEXISTS', 'rf:waits', reason) == 0 then return false end
  end
  if reasons == ON_PROVIDER .. batch then return call('HEXISTS', 'rf:deferred', batch) == 1 end
  local may_give_up = string.find(reasons, ON_BREAKER, 1, true) == 1 and call('HEXISTS', job_key(id), 'waiting_since') == 1
  return not may_give_up or call('ZSCORE', 'rf:patience', id)
end

local function is_placed(id)
  local status, reasons = unpack(call('HMGET', job_key(id), 'status', 'parked_on'))
  if status == 'running' then return call('ZSCORE', 'rf:leases', id) end
  if reasons then return will_be_woken(id, reasons) end
  local lane = lane_of(id)
  local sequence = lane and call('ZSCORE', 'rf:queued:' .. lane, id)
  if sequence == UNSENT then
    return call('ZSCORE', backlog_key(lane, batch), id) and call('ZSCORE', backlogs_key(lane), batch)
  end
  -- If the counter began again, no later message would show that this one is lost.
  return sequence and tonumber(sequence) <= (tonumber(call('GET', 'rf:sequence')) or 0)
end

local function mend(id)
  local pack, original, parts_sent = unpack(call('HMGET', job_key(id), 'pack', 'twin_of', 'parts_sent'))
  local carrier = original or pack
  if carrier and is_open(call('HGET', job_key(carrier), 'status')) then
    add_to(carrier, original and 'twins' or 'members', id)  -- A pack that was made anew has forgotten it.
    return mend(carrier)
  end
  local parts_left = 0
  for _, part in ipairs(parts_of(id)) do
    if is_open(call('HGET', job_key(part), 'status')) then
      parts_left = parts_left + 1
      mend(part)
    end
  end
  if parts_sent then
    call('HSET', job_key(id), 'parts_left', parts_left)  -- The merge names the parts that are gone.
    if parts_left > 0 then return end
  end
  if is_placed(id) then return end
  if call('HGET', job_key(id), 'status') == 'running' then set_status(id, 'pending') end
  enqueue(id)
end

local jobs, parts = {pending = 0, running = 0}, {pending = 0, running = 0}
local function count(counts, id)
  local status = call('HGET', job_key(id), 'status')
  if is_open(status) then counts[status] = counts[status] + 1 end
end

for number = first, math.min(first + PAGE - 1, tonumber(call('HGET', batch_key(batch), 'total')) or 0) do
  local id = batch .. '-' .. number
  if is_open(call('HGET', job_key(id), 'status')) then
    mend(id)
    count(jobs, id)
    for _, part in ipairs(parts_of(id)) do count(parts, part) end
  end
end
return {jobs.pending, jobs.running, parts.pending, parts.running}
