-- Queue the jobs among ARGV[2..] again: those that wait, and if ARGV[1] is 'retry', those that
-- failed, were cancelled or are partial. Returns how many.
go_on_when_full()

local function requeue(id, retry)
  local key, parent = job_key(id), parent_of(id)
  if not is_stored(id) then return false end
  if parent and not is_open(call('HGET', job_key(parent), 'status')) then return false end
  local job = call('HMGET', key, 'status', 'partial')
  local unsuccessful = job[1] == 'failed' or job[1] == 'cancelled' or job[2] == '1'
  if unsuccessful and retry and call('HEXISTS', key, 'record') == 1 then
    count_result(id, -1)
    call('HDEL', key, 'error', 'finished', 'result', 'trail', 'findings', 'dropped', 'partial', 'notes', 'token',
         'lost', 'strikes', 'company', 'faults', 'answered_by', 'possible')
    if call('HDEL', key, 'texts') == 1 then call('HSET', key, 'format', FORMAT) end  -- Only its result was newer.
    set_status(id, 'pending')
    job[1] = 'pending'
  end
  if job[1] ~= 'pending' then return false end
  call('PERSIST', key)
  call('PERSIST', journal_key(id))
  call('HDEL', key, 'waiting_since')
  for _, part in ipairs(parts_of(id)) do requeue(part, true) end
  enqueue(id)
  return true
end

local count = 0
for at = 2, #ARGV do
  if requeue(ARGV[at], ARGV[1] == 'retry') then count = count + 1 end
end
return count
