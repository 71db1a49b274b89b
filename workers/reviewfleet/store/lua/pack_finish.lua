-- Store the results of a pack's records. ARGV: the pack, token, its trail, the step that holds answers, then
-- for each record its id, review key, answers, fields (JSON), and whether a call was made for it.
local pack, token, trail, step = unpack(ARGV, 1, 4)
if not holds(pack, token) then return call('HGET', job_key(pack), 'token') == token and call('HGET', job_key(pack), 'status') == 'done' end
go_on_when_full()

local retention = call('HGET', batch_key(batch_of(pack)), 'retention')
local is_mixed = call('HGET', job_key(pack), 'review') == ''
local asked, reviewed = {}, {}
for at = 5, #ARGV, 5 do
  local id, review, answers, fields = ARGV[at], ARGV[at + 1], ARGV[at + 2], cjson.decode(ARGV[at + 3])
  local status = call('HGET', job_key(id), 'status')
  if status then
    reviewed[#reviewed + 1] = id
    if ARGV[at + 4] == '1' then asked[#asked + 1] = id end
    if not is_mixed then call('HSET', journal_key(id), step, answers) end  -- for one that was cancelled too
  end
  if is_open(status) then
    for name, value in pairs(fields) do call('HSET', job_key(id), name, value) end
    if fields.notes == '[]' and not is_mixed then call('SET', 'rf:reuse:' .. review, id, 'EX', retention) end
  end
end
share_usage(pack, #asked > 0 and asked or reviewed)
call('HSET', job_key(pack), 'trail', trail)
call('DEL', journal_key(pack))
end_job(pack, 'done')
for _, id in ipairs(reviewed) do
  if is_open(call('HGET', job_key(id), 'status')) then
    count_result(id, 1)
    end_job(id, 'done')
  end
end
for _, id in ipairs(open_among(pack, 'members')) do  -- retried while the pack was running
  set_status(id, 'pending')
  enqueue(id)
end
return true
