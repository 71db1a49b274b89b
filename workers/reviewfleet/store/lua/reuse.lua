-- Note which review a claimed job is, and answer it with the stored result of the same one.
-- Returns the earlier job's id.
local id, token, review, fresh, scope = unpack(ARGV)
if not holds(id, token) then return false end
go_on_when_full()

-- A result that is partly another model's must not be stored as this one's.
local has_begun = call('EXISTS', journal_key(id)) == 1 or call('HEXISTS', job_key(id), 'parts') == 1
local mixed = has_begun and call('HGET', job_key(id), 'review') ~= review
call('HSET', job_key(id), 'review', mixed and '' or review)

local parent = parent_of(id)
if not parent then
  call('HSET', job_key(id), 'scope', scope)
elseif call('HGET', job_key(parent), 'scope') ~= scope then
  call('HSET', job_key(parent), 'review', '')
end

local earlier = fresh == '0' and call('GET', 'rf:reuse:' .. review)
if not earlier then return false end
local found = call('HMGET', job_key(earlier), 'status', 'partial', 'result', 'findings', 'dropped', 'answered_by')
if found[1] ~= 'done' or found[2] == '1' then return false end

local note = {event = 'note', at = NOW, agent = '(store)', text = 'unchanged since job ' .. earlier .. ', whose result this is'}
call('HSET', job_key(id), 'result', found[3], 'findings', found[4], 'dropped', found[5], 'answered_by', found[6] or '[]',
     'reused', 1, 'reused_from', earlier, 'trail', cjson.encode({note}))
count_result(id, 1)
end_job(id, 'done')
return earlier
