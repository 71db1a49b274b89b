-- Queue the jobs among ARGV[2..] again: those that wait, and if ARGV[1] is 'retry', those that
-- failed, were cancelled or are partial. Returns how many.
go_on_when_full()
local count = 0
for at = 2, #ARGV do
  local id, key = ARGV[at], job_key(ARGV[at])
  local job = call('HMGET', key, 'status', 'partial')
  local unsuccessful = job[1] == 'failed' or job[1] == 'cancelled' or job[2] == '1'
  if unsuccessful and ARGV[1] == 'retry' and call('HEXISTS', key, 'record') == 1 then
    count_result(id, -1)
    call('HDEL', key, 'error', 'finished', 'result', 'trail', 'findings', 'dropped', 'partial', 'notes', 'token',
         'lost', 'strikes')
    call('PERSIST', key)
    call('PERSIST', journal_key(id))
    set_status(id, 'pending')
    job[1] = 'pending'
  end
  if job[1] == 'pending' then
    count = count + 1
    call('HDEL', key, 'waiting_since')
    enqueue(id)
  end
end
return count
