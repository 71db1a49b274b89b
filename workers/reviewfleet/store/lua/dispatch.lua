-- Choose the units that get a message now. ARGV: queue, and the slots of one of its workers, or 0.
-- Returns the id, the label and the urgency of each.
-- Celery holds only a few messages that no worker has taken, so that the choice is made late. Each new one goes
-- to the batch that has the fewest slots for its priority. A batch's slots are its units with a message or a lease.
local queue, slots_each = ARGV[1], tonumber(ARGV[2])
local SLOTS_A_MESSAGE, LEAST_WINDOW, URGENT_WINDOW = 16, 2, 16
local CONTENDERS = 32  -- The batches whose last turn is longest ago.
local chosen = {}
if call('EXISTS', queued_key(queue)) == 0 then return chosen end
go_on_when_full()

local function sent(key) return call('ZCOUNT', key, '-inf', '(' .. UNSENT) end

local function send(id, is_urgent)
  local place, label = unpack(call('HMGET', unit_key(id), 'queue', 'label'))
  if place ~= queue then return leave_queue(id, queue) end  -- An evicted unit left this behind.
  if not is_served(batch_of(id)) then return discard(id) end
  if park_if_paused(id) then return end
  leave_backlog(id, queue)
  call('ZADD', queued_key(queue), NOW, id)
  if is_urgent then call('ZADD', urgent_key(queue), NOW, id) end
  call('SADD', slots_key(batch_of(id)), id)
  chosen[#chosen + 1] = {id, label or call('HGET', job_key(id), 'label') or id, is_urgent and 1 or 0}
  return true
end

local urgent_room = math.max(URGENT_WINDOW - sent(urgent_key(queue)), 0)
for _, id in ipairs(call('ZRANGEBYSCORE', urgent_key(queue), UNSENT, UNSENT, 'LIMIT', 0, urgent_room)) do send(id, true) end

local workers = call('ZCOUNT', 'rf:workers:' .. queue, NOW, '+inf')
local window = workers * slots_each / SLOTS_A_MESSAGE
-- A new batch's first few units pass the window, or a small batch would wait for as many units of a large one.
local newcomer = sent(queued_key(queue)) > 0 and call('ZRANGEBYSCORE', turns_key(queue), 0, 0, 'LIMIT', 0, 1)[1]
if newcomer and call('SCARD', slots_key(newcomer)) == 0 and sent(urgent_key(queue)) == 0 then
  local few = math.floor(window / 4)
  for _, id in ipairs(call('ZRANGEBYSCORE', backlog_key(queue, newcomer), '-inf', '+inf', 'LIMIT', 0, few)) do
    if send(id, true) then call('ZADD', turns_key(queue), 'XX', NOW, newcomer) end
  end
end
local room = math.max(window, LEAST_WINDOW) - sent(queued_key(queue))
local batches = room > 0 and call('ZRANGE', turns_key(queue), 0, CONTENDERS - 1) or {}
local slots, priorities = {}, {}
for _, batch in ipairs(batches) do
  slots[batch] = call('SCARD', slots_key(batch))
  priorities[batch] = tonumber(call('HGET', batch_key(batch), 'priority')) or 1
end
for _ = 1, PAGE do
  if room <= 0 or #batches == 0 then break end
  local best = 1
  for at, batch in ipairs(batches) do
    if slots[batch] / priorities[batch] < slots[batches[best]] / priorities[batches[best]] then best = at end
  end
  local batch = batches[best]
  local id = call('ZRANGE', backlog_key(queue, batch), 0, 0)[1]
  if not id then
    call('ZREM', turns_key(queue), table.remove(batches, best))
  elseif send(id) then
    call('ZADD', turns_key(queue), 'XX', NOW, batch)
    room, slots[batch] = room - 1, slots[batch] + 1
  end
end
return chosen
