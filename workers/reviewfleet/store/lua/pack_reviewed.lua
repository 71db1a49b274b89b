-- The records that a finished pack reviewed, each with its answers. ARGV: the step that holds answers, the pack.
local found = {}
for id in string.gmatch(call('HGET', job_key(ARGV[2]), 'reviewing') or '', '%S+') do
  local record = call('HGET', job_key(id), 'record')
  if record then found[#found + 1] = {record, call('HGET', journal_key(id), ARGV[1]) or '{}'} end
end
return found
