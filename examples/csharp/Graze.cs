// Plays Balls until its ball has grown: `dotnet run -- [URL]`, after tools/csharp/pack. In Unity, the loop's body goes in Update.

using Vivarium;

using var client = new Client(args.Length > 0 ? args[0] : "http://127.0.0.1:7700");
client.NewsReceived += Console.WriteLine;
var entering = Enter();
long firstMass = 0;
while (!entering.IsFaulted)
{
    Thread.Sleep(16);
    client.Update();
    if (client.Scene is not { OwnBody: { } me } scene) continue;
    var mass = scene.Values["mass"];
    if (firstMass == 0) firstMass = mass;
    if (mass > firstMass)
    {
        Console.WriteLine($"grew to a mass of {mass}");
        return 0;
    }
    var (way, least) = (new Point(), double.MaxValue);
    foreach (var body in scene.Bodies)
    {
        var (x, y) = (body.Position.X - me.Position.X, body.Position.Y - me.Position.Y);
        if (body.Kind.Name == "pellet" && x * x + y * y < least) (way, least) = (new Point(x, y), x * x + y * y);
    }
    client.Steer(way.X * scene.TopSpeed, way.Y * scene.TopSpeed);
}
return 1;

async Task Enter()
{
    await client.ConnectAsync(new ConnectOptions { Name = "grazer" });
    await client.JoinAsync("balls");
}
