-- Lift a batch's pause, and point it at the queue that serves it from now on.
local batch, queue, model = unpack(ARGV)
local key = batch_key(batch)
local before = call('HGET', key, 'queue')
if not before then return false end
go_on_when_full()
call('HDEL', key, 'paused', 'pause_cause', 'setup_error')
if before ~= queue then
  call('SMOVE', 'rf:open:' .. before, 'rf:open:' .. queue, batch)
end
call('HSET', key, 'queue', queue, 'model', model)
return true
