-- Keep a few messages in a lane. Each goes to the batch that has the fewest slots for its priority.
local CONTENDERS = 32  -- The batches whose last turn is longest ago.

local function feed(lane)
  local room = WINDOW - call('LLEN', lane)
  if room <= 0 then return end
  local queue = string.sub(lane, 1, -#lane_named('', NEW) - 1)
  local batches, slots, priorities = call('ZRANGE', backlogs_key(lane), 0, CONTENDERS - 1), {}, {}
  for _, batch in ipairs(batches) do
    slots[batch] = call('SCARD', slots_key(batch))
    priorities[batch] = tonumber(call('HGET', batch_key(batch), 'priority')) or 1
  end
  for _ = 1, PAGE do
    if room == 0 or #batches == 0 then return end
    local best = 1
    for at, batch in ipairs(batches) do
      if slots[batch] / priorities[batch] < slots[batches[best]] / priorities[batches[best]] then best = at end
    end
    local batch = batches[best]
    local id = call('ZPOPMIN', backlog_key(lane, batch))[1]
    if call('EXISTS', backlog_key(lane, batch)) == 0 then
      call('ZREM', backlogs_key(lane), table.remove(batches, best))
    else
      call('ZADD', backlogs_key(lane), NOW, batch)
    end
    if id and call('ZSCORE', 'rf:queued:' .. lane, id) == UNSENT then
      if not is_stored(id) then
        discard(id)
      elseif not park_if_paused(id) then
        send(id, call('HGET', job_key(id), 'label'), queue, NEW)
        room, slots[batch] = room - 1, slots[batch] + 1
      end
    end
  end
end

local function run(script)
  local result = script()
  for lane in pairs(hungry) do feed(lane) end
  return result
end
