-- Queue the jobs among ARGV[2..] again: those that wait, and if ARGV[1] is 'retry', those that
-- failed, were cancelled or are partial. Returns how many.
go_on_when_full()
local count, units, is_listed = 0, {}, {}
for at = 2, #ARGV do
  local job, key = ARGV[at], job_key(ARGV[at])
  local status, partial = unpack(call('HMGET', key, 'status', 'partial'))
  local can_run = is_served(batch_of(job)) and call('HEXISTS', key, 'record') == 1
  if can_run and ARGV[1] == 'retry' and (status == 'failed' or status == 'cancelled' or partial == '1') then
    count_result(job, -1)
    call('HDEL', key, 'error', 'finished', 'result', 'possible', 'texts', 'trail', 'findings', 'dropped', 'partial', 'notes',
         'answered_by', 'reused', 'reused_from')
    set_status({job}, 'pending')
    status = 'pending'
  end
  if can_run and status == 'pending' then
    call('PERSIST', key)
    call('PERSIST', journal_key(job))
    local id = join(job)
    if not is_listed[id] then is_listed[id], units[#units + 1] = true, id end
    count = count + 1
  end
end

local function requeue(id)
  if call('HEXISTS', unit_key(id), 'token') == 1 then return end
  call('HDEL', unit_key(id), 'waiting_since')
  enqueue(id)
  for _, part in ipairs(wait_for_parts(id)) do requeue(part) end
end
for _, id in ipairs(units) do requeue(id) end
return count
