-- Give a leased unit back: parked on `reasons`, or with none, to the front of the backlog.
-- `fault` is what stopped it, if nobody asked it to stop.
local id, token, reasons, waiting_for, max_wait, fault, trail = unpack(ARGV)
local key, MAX_FAULTS = unit_key(id), 3
if not holds(id, token) then return false end
go_on_when_full()
if trail ~= '[]' then call('HSET', key, 'trail', trail) end
if fault ~= '' and call('HINCRBY', key, 'faults', 1) >= MAX_FAULTS then
  fail_unit(id, 'it was interrupted ' .. MAX_FAULTS .. ' times in a row: ' .. fault)
  return true
end

give_up(id)
if park_if_paused(id) then return true end
if reasons == '' then enqueue(id) else park(id, reasons, waiting_for) end
if reasons == '' or max_wait == '0' then return true end

-- The wait counts from the unit's last progress, however often it has been woken to probe since.
call('HSETNX', key, 'waiting_since', NOW)
call('ZADD', 'rf:patience', call('HGET', key, 'waiting_since') + max_wait, id)
return true
