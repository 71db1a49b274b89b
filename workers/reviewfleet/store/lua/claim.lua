-- Lease a pending job to a worker. A duplicate message finds nothing to claim.
local id, token, worker, queue, lease = unpack(ARGV)
local key, batch = job_key(id), batch_key(batch_of(id))
go_on_when_full()

if not holds(id, token) then
  local job = call('HMGET', key, 'status', 'lane', 'format')
  if job[1] ~= 'pending' or not job[2] or call('HGET', batch, 'queue') ~= queue then return false end
  if tonumber(job[3]) > FORMAT then return false end  -- left for a newer worker
  if park_if_paused(id) then return false end
  unlist(id)
  set_status(id, 'running')
  call('HSET', key, 'token', token, 'worker', worker)
  call('HSETNX', key, 'started', NOW)
  call('HINCRBY', key, 'attempts', 1)
end
call('ZADD', 'rf:leases', NOW + lease, id)
return {call('HGET', key, 'record'), call('HGET', batch, 'spec'), call('HGETALL', journal_key(id))}
