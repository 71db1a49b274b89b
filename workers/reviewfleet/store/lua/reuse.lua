-- Answer a claimed job with the stored result of the same review. Returns the earlier job's id.
local id, token, review = unpack(ARGV)
local earlier = call('GET', 'rf:reuse:' .. review)
if not earlier or not holds(id, token) then return false end
local found = call('HMGET', job_key(earlier), 'status', 'partial', 'result', 'findings', 'dropped')
if found[1] ~= 'done' or found[2] == '1' then return false end
go_on_when_full()

local note = {event = 'note', agent = '(store)', text = 'unchanged since job ' .. earlier .. ', whose result this is'}
call('HSET', job_key(id), 'result', found[3], 'findings', found[4], 'dropped', found[5],
     'reused', 1, 'reused_from', earlier, 'trail', cjson.encode({note}))
count_result(id, 1)
end_job(id, 'done')
return earlier
