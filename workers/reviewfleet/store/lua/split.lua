-- Cut a unit's large record into ranges, a page at a time. Each becomes a unit, and this one waits for them.
-- ARGV: id, token, the job that names them, their size and count, the page's first number, then each one's
-- text and origins.
local id, token, job, size, count, first = unpack(ARGV, 1, 6)
local label = call('HGET', job_key(job), 'label')
if not (label and holds(id, token)) then return false end
go_on_when_full()
call('HSET', job_key(job), 'parts', count, 'part_size', size)

local jobs, number = call('HGET', unit_key(id), 'jobs'), first - 1
for at = 7, #ARGV, 2 do
  number = number + 1
  local part = job .. '.' .. number
  local status, partial = unpack(call('HMGET', job_key(part), 'status', 'partial'))
  if call('EXISTS', unit_key(part)) == 0 and (status ~= 'done' or partial == '1') then  -- A retry keeps the good ones.
    call('DEL', job_key(part))
    derive(part, id, jobs, label .. ' (part ' .. number .. ' of ' .. count .. ')')
    call('HSET', unit_key(part), 'whole', id, 'range', ARGV[at], 'origins', ARGV[at + 1])
    add_count(batch_key(batch_of(id)), 'parts_left', 1)
    enqueue(part)
  end
end

if number == tonumber(count) then
  give_up(id)
  call('HSET', unit_key(id), 'cut', job)
  enqueue(id)
end
return true
