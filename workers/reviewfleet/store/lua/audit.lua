-- Look through a page of a batch that makes no progress, for what a Redis that evicts keys has taken.
-- ARGV: batch, and the first number. Returns whether one of these jobs can still go on.
local batch, first = ARGV[1], tonumber(ARGV[2])
go_on_when_full()

local function is_placed(id)
  local lane, reason = lane_of(id), string.match(call('HGET', job_key(id), 'parked_on') or '', '%S+')
  if lane and call('ZSCORE', 'rf:queued:' .. lane, id) == UNSENT then
    return call('ZSCORE', backlog_key(lane, batch), id) and call('ZSCORE', backlogs_key(lane), batch)
  end
  if reason then return call('ZSCORE', 'rf:parked:' .. reason, id) and call('HEXISTS', 'rf:waits', reason) == 1 end
  return lane or call('ZSCORE', 'rf:leases', id)
end

-- Queue an unfinished job again, if nothing else would.
local function mend(id)
  local pack, original, parts_sent, parts_left = unpack(call('HMGET', job_key(id), 'pack', 'twin_of', 'parts_sent', 'parts_left'))
  local carrier = original or pack
  if carrier and is_open(call('HGET', job_key(carrier), 'status')) then return mend(carrier) end
  if parts_sent and parts_left ~= '0' then
    for _, part in ipairs(parts_of(id)) do
      if is_open(call('HGET', job_key(part), 'status')) then return mend(part) end
    end
    return end_job(id, 'failed', 'a part of it is gone from Redis; is maxmemory-policy set to noeviction?')
  end
  if is_placed(id) then return end
  if call('HGET', job_key(id), 'status') == 'running' then set_status(id, 'pending') end
  enqueue(id)
end

local goes_on = false
for number = first, math.min(first + PAGE - 1, tonumber(call('HGET', batch_key(batch), 'total')) or 0) do
  local id = batch .. '-' .. number
  if is_open(call('HGET', job_key(id), 'status')) then
    goes_on = true
    mend(id)
  end
end
return goes_on
