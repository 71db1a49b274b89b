-- Add a page of parts to a large record's job. ARGV: id, token, the parts' size and count, the page's
-- first number, then each part's record and origins.
local id, token, size, count, first = ARGV[1], ARGV[2], ARGV[3], tonumber(ARGV[4]), tonumber(ARGV[5])
if not holds(id, token) then return false end
go_on_when_full()

local key = job_key(id)
if call('HSETNX', key, 'parts', count) == 1 then call('HSET', key, 'part_size', size, 'parts_left', count) end
local label, number = call('HGET', key, 'label'), first - 1
for at = 6, #ARGV, 2 do
  number = number + 1
  local part = id .. '.' .. number
  if call('EXISTS', job_key(part)) == 0 then
    call('HSET', job_key(part), 'format', FORMAT, 'created', NOW, 'status', 'pending', 'source', 'null',
         'label', label .. ' (part ' .. number .. ' of ' .. count .. ')', 'record', ARGV[at], 'origins', ARGV[at + 1])
    if call('HGET', key, 'urgent') == '1' then call('HSET', job_key(part), 'urgent', 1) end
    call('HINCRBY', 'rf:totals', 'pending', 1)
    call('HINCRBY', batch_key(batch_of(id)), 'parts_pending', 1)
    enqueue(part)
  end
end
if number == count then
  call('ZREM', 'rf:leases', id)
  call('HSET', key, 'parts_sent', 1)
  set_status(id, 'pending')
  enqueue(id)
end
return true
