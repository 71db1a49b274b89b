-- Give a running job back: parked on `reasons`, or with none, to the front of the backlog.
local id, token, reasons, waiting_for, max_wait = unpack(ARGV)
if not holds(id, token) then return false end
go_on_when_full()

call('ZREM', 'rf:leases', id)
set_status(id, 'pending')
if park_if_paused(id) then return true end
if reasons == '' then
  enqueue(id)
  return true
end
park(id, reasons, waiting_for)
-- The wait counts from the job's last progress, however often it has been woken to probe since.
call('HSETNX', job_key(id), 'waiting_since', NOW)
call('ZADD', 'rf:patience', call('HGET', job_key(id), 'waiting_since') + max_wait, id)
return true
