-- Store a job's outcome. ARGV: id, token, status, error, fields (JSON), then journal steps to discard.
-- The field `halve` says that one record of a pack may be the cause of its failure.
local id, token, status, problem = unpack(ARGV, 1, 4)
local key = job_key(id)
if not holds(id, token) then
  local job = call('HMGET', key, 'status', 'token')
  return job[1] == status and job[2] == token
end
go_on_when_full()

local fields = cjson.decode(ARGV[5])
local may_halve = fields.halve
fields.halve = nil
for name, value in pairs(fields) do call('HSET', key, name, value) end
-- A result with a note is not the review that was asked for: part was skipped, or another model answered.
local job = call('HMGET', key, 'review', 'notes', 'earlier', 'calls')
if status == 'done' and job[2] == '[]' and (job[1] or '') ~= '' then
  call('SET', 'rf:reuse:' .. job[1], id, 'EX', call('HGET', batch_key(batch_of(id)), 'retention'))
  if job[3] and not job[4] then call('HSET', key, 'reused', 1, 'reused_from', job[3]) end
elseif status == 'done' then
  call('DEL', journal_key(id))  -- A retry must start again.
end
for at = 6, #ARGV do call('HDEL', journal_key(id), ARGV[at]) end
if may_halve and halve(id) then return true end
count_result(id, 1)
end_job(id, status, problem)
return true
