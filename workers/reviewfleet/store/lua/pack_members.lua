-- The records of a claimed pack that are still to be reviewed: id, label and record for each.
local pack, token = unpack(ARGV)
if not holds(pack, token) then return {} end
go_on_when_full()
local members = {}
for _, id in ipairs(open_among(pack, 'members')) do
  call('HSETNX', job_key(id), 'started', NOW)
  call('HINCRBY', job_key(id), 'attempts', 1)
  members[#members + 1] = {id, unpack(call('HMGET', job_key(id), 'label', 'record'))}
end
return members
