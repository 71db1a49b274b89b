-- Note which review a claimed job is, and give it the journal of the last such review.
-- Returns that journal. Whatever is asked in the same words again is then not paid for.
local id, token, review, fresh = unpack(ARGV)
if not holds(id, token) then return {} end
go_on_when_full()

-- Answers that are partly another model's must not be stored as this one's.
local mixed = call('EXISTS', journal_key(id)) == 1 and call('HGET', job_key(id), 'review') ~= review
call('HSET', job_key(id), 'review', mixed and '' or review)

local earlier = fresh == '0' and call('GET', 'rf:reuse:' .. review)
if not earlier or call('HGET', job_key(earlier), 'status') ~= 'done' then return {} end
call('HSET', job_key(id), 'earlier', earlier)
local steps = call('HGETALL', journal_key(earlier))
for at = 1, #steps, 2 do call('HSETNX', journal_key(id), steps[at], steps[at + 1]) end
return steps
