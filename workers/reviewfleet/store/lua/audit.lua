-- Look through a page of a batch, and queue again what has lost its place: to a Redis that evicts keys, or to a
-- submitter that stopped half-way. ARGV: batch, and the first number.
-- Returns how many of these jobs are pending and running, and how many of their parts are left and running.
local batch, first = ARGV[1], tonumber(ARGV[2])
local counts = {pending = 0, running = 0, parts_left = 0, parts_running = 0}
go_on_when_full()

-- A call for a batch interface can't be sent without its body. Its unit asks again when the rounds have run out.
local calls, bodies = 'rf:calls:' .. batch, 'rf:bodies:' .. batch
if first == 1 and call('HLEN', calls) ~= call('HLEN', bodies) then
  for _, name in ipairs(call('HKEYS', calls)) do
    if call('HEXISTS', bodies, name) == 0 then call('HDEL', calls, name) end
  end
end

local function will_be_woken(id, reasons)
  for _, reason in ipairs(words(reasons)) do
    if not call('ZSCORE', 'rf:parked:' .. reason, id) or call('HEXISTS', 'rf:waits', reason) == 0 then return false end
  end
  if reasons == ON_PROVIDER .. batch then return call('HEXISTS', 'rf:deferred', batch) == 1 end
  local may_give_up = string.find(reasons, ON_BREAKER, 1, true) == 1 and call('HEXISTS', unit_key(id), 'waiting_since') == 1
  return not may_give_up or call('ZSCORE', 'rf:patience', id)
end

local function is_placed(id)
  local token, reasons, queue = unpack(call('HMGET', unit_key(id), 'token', 'parked_on', 'queue'))
  if token then return call('ZSCORE', 'rf:leases', id) end
  if reasons then return will_be_woken(id, reasons) end
  local sent_at = queue and call('ZSCORE', queued_key(queue), id)
  if sent_at ~= UNSENT then return sent_at end
  return call('ZSCORE', backlog_key(queue, batch), id) and call('ZSCORE', turns_key(queue), batch)
end

local is_mended = {}
local function mend(id)
  if is_mended[id] then return end
  is_mended[id] = true
  local parts = wait_for_parts(id)
  for _, part in ipairs(parts) do
    mend(part)
    counts.parts_left = counts.parts_left + 1
    counts.parts_running = counts.parts_running + call('HEXISTS', unit_key(part), 'token')
  end
  if #parts == 0 and not is_placed(id) then
    give_up(id)
    enqueue(id)
  end
end

for number = first, is_served(batch) and math.min(first + PAGE - 1, call('HGET', batch_key(batch), 'total')) or 0 do
  local job = batch .. '-' .. number
  if is_open(call('HGET', job_key(job), 'status')) then
    local id = join(job)
    mend(id)
    if call('HEXISTS', unit_key(id), 'token') == 0 then set_status({job}, 'pending') end
    local status = call('HGET', job_key(job), 'status')
    counts[status] = counts[status] + 1
  end
end
return {counts.pending, counts.running, counts.parts_left, counts.parts_running}
