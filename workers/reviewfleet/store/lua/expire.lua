-- Go on matching jobs' expiry to their batch's, or with ARGV[1], start on that batch. Returns whether more is left.
go_on_when_full()
local batch = ARGV[1] or call('HKEYS', 'rf:expiring')[1]
if batch then match_expiry(batch, ARGV[1] and 1 or tonumber(call('HGET', 'rf:expiring', batch))) end
return call('EXISTS', 'rf:expiring')
