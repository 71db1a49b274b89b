-- Replace a unit by two, so that whatever stopped it comes to stand alone. ARGV: id, token, trail, each half's jobs.
local id, token, trail = unpack(ARGV, 1, 3)
if not holds(id, token) then return false end
go_on_when_full()
give_up(id)

local steps = call('HGETALL', journal_key(id))
for suffix, listed in pairs({a = ARGV[4], b = ARGV[5]}) do
  local half, jobs = id .. suffix, open_among(words(listed))
  while call('EXISTS', unit_key(half)) == 1 do half = half .. '+' end
  if #jobs > 0 then
    derive(half, id, table.concat(jobs, ' '), 'the pack of ' .. call('HGET', job_key(jobs[1]), 'label'))
    copy_fields(unit_key(id), unit_key(half), {'deaths', 'trial_size'})
    for at = 1, #steps, 2 do call('HSETNX', journal_key(half), steps[at], steps[at + 1]) end
    for _, job in ipairs(jobs) do call('HSET', job_key(job), 'unit', half) end
    enqueue(half)
  end
end
call('DEL', journal_key(id))
call('HSET', unit_key(id), 'trail', trail)
end_unit(id, 'done')
return true
