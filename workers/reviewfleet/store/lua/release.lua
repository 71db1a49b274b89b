-- Give a running job back: parked on `reasons`, or with none, to the front of the backlog.
local id, token, reasons, waiting_for = unpack(ARGV)
if not holds(id, token) then return false end
go_on_when_full()

call('ZREM', 'rf:leases', id)
set_status(id, 'pending')
if park_if_paused(id) then return true end
if reasons == '' then enqueue(id) else park(id, reasons, waiting_for) end
return true
