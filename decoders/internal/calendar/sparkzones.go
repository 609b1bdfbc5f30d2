package calendar

// A period is a zone's offset for the stored timestamps before end.
type period struct{ end, offset int64 }

// sparkZones holds the zones whose rules have changed since Spark fixed the table by which it rebases timestamps.
// They have the rules of that table, and serve only for Instant.
var sparkZones = map[string]*Zone{
	"Africa/Blantyre":      {standard: 7200, history: []period{{-2208988800, 7820}}},
	"Africa/Bujumbura":     {standard: 7200, history: []period{{-2208988800, 7820}}},
	"Africa/Gaborone":      {standard: 7200, history: []period{{-2208988800, 7820}}},
	"Africa/Harare":        {standard: 7200, history: []period{{-2208988800, 7820}}},
	"Africa/Kigali":        {standard: 7200, history: []period{{-2208988800, 7820}}},
	"Africa/Lubumbashi":    {standard: 7200, history: []period{{-2208988800, 7820}}},
	"Africa/Lusaka":        {standard: 7200, history: []period{{-2208988800, 7820}}},
	"Africa/Maputo":        {standard: 7200, history: []period{{-2208988800, 7820}}},
	"America/Asuncion":     {standard: -14400, history: []period{{-2208988800, -13840}}},
	"America/Chihuahua":    {standard: -25200, history: []period{{-2208988800, -25460}}},
	"America/Edmonton":     {standard: -25200, history: []period{{-2208988800, -27232}}},
	"America/Godthab":      {standard: -10800, history: []period{{-2208988800, -12416}}},
	"America/Inuvik":       {standard: -25200, history: []period{{-2208988800, 0}}},
	"America/Matamoros":    {standard: -21600, history: []period{{-2208988800, -24000}}},
	"America/Nipigon":      {standard: -18000, history: []period{{-2366734016, -21184}}},
	"America/Nuuk":         {standard: -10800, history: []period{{-2208988800, -12416}}},
	"America/Ojinaga":      {standard: -25200, history: []period{{-2208988800, -25060}}},
	"America/Rainy_River":  {standard: -21600, history: []period{{-2366732504, -22696}}},
	"America/Scoresbysund": {standard: -3600, history: []period{{-2208988800, -5272}}},
	"America/Thunder_Bay":  {standard: -18000, history: []period{{-2366737380, -21420}, {-2208988800, -21600}}},
	"America/Vancouver":    {standard: -28800, history: []period{{-2713880852, -29548}}},
	"America/Winnipeg":     {standard: -21600, history: []period{{-2602258284, -23316}}},
	"America/Yellowknife":  {standard: -25200, history: []period{{-2208988800, 0}}},
	"Antarctica/Casey":     {standard: 39600, history: []period{{-2208988800, 0}}},
	"Antarctica/Vostok":    {standard: 21600, history: []period{{-2208988800, 21020}}},
	"Asia/Almaty":          {standard: 21600, history: []period{{-2208988800, 18468}}},
	"Asia/Amman":           {standard: 7200, history: []period{{-2208988800, 8624}}},
	"Asia/Choibalsan":      {standard: 28800, history: []period{{-2208988800, 27480}}},
	"Asia/Damascus":        {standard: 7200, history: []period{{-2208988800, 8712}}},
	"Asia/Manila":          {standard: 28800, history: []period{{-3944620800, -57360}, {-2229321840, 29040}}},
	"Asia/Qostanay":        {standard: 21600, history: []period{{-2208988800, 15268}}},
	"CET":                  {standard: 3600},
	"Canada/Central":       {standard: -21600, history: []period{{-2602258284, -23316}}},
	"Canada/Mountain":      {standard: -25200, history: []period{{-2208988800, -27232}}},
	"Canada/Pacific":       {standard: -28800, history: []period{{-2713880852, -29548}}},
	"EET":                  {standard: 7200},
	"Europe/Uzhgorod":      {standard: 7200, history: []period{{-2500943352, 5352}, {-2208988800, 3600}}},
	"Europe/Zaporozhye":    {standard: 7200, history: []period{{-2840148040, 8440}, {-2208988800, 8400}}},
	"MET":                  {standard: 3600},
	"WET":                  {standard: 0},
}

// sparkZone returns the zone in which Spark rebases for an id.
func sparkZone(id string) *Zone {
	if zone := sparkZones[id]; zone != nil {
		return zone
	}
	return writerZone(id)
}
