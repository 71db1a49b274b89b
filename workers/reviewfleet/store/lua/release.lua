-- Give a running job back: parked on `reasons`, or with none, to the front of the backlog.
-- `fault` is what stopped it, if nobody asked it to stop.
local id, token, reasons, waiting_for, max_wait, fault, trail = unpack(ARGV)
local MAX_FAULTS = 3
if not holds(id, token) then return false end
go_on_when_full()

if trail ~= '[]' then call('HSET', job_key(id), 'trail', trail) end
if fault ~= '' and call('HINCRBY', job_key(id), 'faults', 1) >= MAX_FAULTS then
  end_job(id, 'failed', 'it was interrupted ' .. MAX_FAULTS .. ' times in a row: ' .. fault)
  return true
end
call('ZREM', 'rf:leases', id)
set_status(id, 'pending')
if park_if_paused(id) then return true end
if reasons == '' then
  enqueue(id)
  return true
end
park(id, reasons, waiting_for)
if max_wait == '0' then return true end
-- The wait counts from the job's last progress, however often it has been woken to probe since.
call('HSETNX', job_key(id), 'waiting_since', NOW)
call('ZADD', 'rf:patience', call('HGET', job_key(id), 'waiting_since') + max_wait, id)
return true
