-- The records that a claimed pack reviews: id, label and record for each. One that is cancelled after the
-- first claim stays among them, since without it the calls already paid for would be asked in other words.
local pack, token = unpack(ARGV)
if not holds(pack, token) then return {} end
go_on_when_full()
call('HSETNX', job_key(pack), 'reviewing', table.concat(open_among(pack, 'members'), ' '))
local members = {}
for id in string.gmatch(call('HGET', job_key(pack), 'reviewing'), '%S+') do
  local job = call('HMGET', job_key(id), 'label', 'record', 'status')
  if job[2] then members[#members + 1] = {id, job[1], job[2]} end
  if is_open(job[3]) then
    call('HSETNX', job_key(id), 'started', NOW)
    call('HINCRBY', job_key(id), 'attempts', 1)
  end
end
return members
