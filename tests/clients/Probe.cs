// Goes through the behaviours that tests/clients.rs lists, and checks that a steady frame allocates nothing.

using Vivarium;

using var client = new Client(args[0]);
var unread = new Queue<News>();
var entered = new List<string>();
client.NewsReceived += unread.Enqueue;
client.BodyEntered += body => entered.Add(body.Kind.Name);

var account = new Dictionary<string, object> { ["name"] = "ada", ["password"] = "correct horse" };
Ok("service", Await(client.RequestAsync("POST", "accounts", account)).Contains("\"token\""));
Ok("denial", Failure(() => Await(client.RequestAsync("GET", "me"))) is { Code: "unauthenticated", Status: 401 });
var connecting = client.ConnectAsync(new ConnectOptions { Name = "ada", Password = "correct horse" });
Ok("queue", Next(NewsType.Queued).Place == 1);
Finish(connecting);
Ok("login", client.Name == "ada" && Await(client.RequestAsync("GET", "me")).Contains("\"ada\""));
Ok("refusal", Failure(() => Finish(client.JoinAsync("nowhere"))).Code == "no_such_room");
Finish(client.JoinAsync("lab"));
var scene = client.Scene!;
Until(() => scene.Bodies.Length == 2);
var hero = scene.OwnBody!.Value.Id;
Ok("room", scene.OwnBody?.Kind.Name == LabGame.Kinds.Hero && entered.Order().SequenceEqual(["comet", "hero"]) && scene.Room == "lab");

var picture = System.Text.Json.JsonDocument.Parse(Await(client.FetchSceneryAsync())).RootElement.GetProperty("pictures")[0].GetString()!;
Ok("map", scene.Walls!.IsSolid(0, 0) && !scene.Walls.IsSolid(16, 11) && Await(client.FetchArtAsync(picture))[1] == 'P');
Until(() => scene.MyGold() == 5 && scene.MySecret() == 42);
Ok("fields", scene.BodyHealthNow(hero) == 7 && scene.RoomWeather() == LabGame.WeatherChoice.Rain && scene.MyBagCount(0) == null);
client.CommandMark(new Point(1.5, 2));
Until(() => scene.BodyMark(hero) is { X: 1.5, Y: 2 });
client.CommandPlan([new LabGame.PlanStepsRecord { At = new Point(3, 4.5), Note = "a \"b\"\n" }], null);
Until(() => scene.BodyMark(hero) is { X: 3, Y: 4.5 });
client.CommandRest();
Ok("commands", Failure(() => client.CommandBuy(LabGame.BagItemChoice.Apple, 99)).Message.Contains("amount"));
client.CommandBuy(LabGame.BagItemChoice.Apple, 2);
client.CommandLine("buy apple 9");
Ok("events", Next(NewsType.Event) is { Name: "bought", Text: "apple" } && Next(NewsType.InputRefused).Text == "too dear");
Until(() => scene.Panel != null && scene.Players[0].Points == 2 && scene.MyBagCount(0) == 2);
client.CommandLine(scene.Panel!.Buttons[0].Command!);
Until(() => scene.MyGold() == 2);
Next(NewsType.Event);
Ok("notices", scene.Panel.Title == "Shop" && scene.Players[0].Name == "ada");

var frames = 0;
Until(() =>
{
    client.Steer(19 + frames++ % 2, 0);
    return scene.OwnBody?.Position.X != 66;
});
Ok("prediction", scene.OwnBody?.Position.X > 66);
Until(() => scene.Bodies[0].Position.X % 1 != 0);
Ok("smoothing", scene.Bodies[0].Kind.Name == "comet" && Math.Abs(scene.Bodies[0].Velocity.X) == 30);

SteadyFrames();
var before = GC.GetAllocatedBytesForCurrentThread();
SteadyFrames();
var allocated = GC.GetAllocatedBytesForCurrentThread() - before;
if (allocated > 0) throw new InvalidOperationException($"100 steady frames allocated {allocated} bytes");

client.Say("héllo", "world");
Ok("chat", Next(NewsType.Chat) is { Text: "héllo", Channel: "world", Name: "ada" });
Next(NewsType.Reconnecting);
Next(NewsType.Resumed);
client.CommandBuy(LabGame.BagItemChoice.Pear, 1);
Until(() => scene.MyGold() == 1);
Ok("reconnection", scene.OwnBody?.Id == hero);

void SteadyFrames()
{
    for (var frame = 0; frame < 100; frame++)
    {
        Thread.Sleep(2);
        client.Update();
        client.Steer(frame % 2, 0);
        var isRead = scene.BodyHealthNow(hero) == 7 && scene.MyBagCount(0) == 1 && scene.RoomFields.Text("weather") == "rain";
        if (!isRead || client.Health.Delay <= 0) throw new InvalidOperationException("a frame was misread");
    }
}

static void Ok(string behaviour, bool holds) => Console.WriteLine(holds ? $"ok {behaviour}" : throw new InvalidOperationException(behaviour));

void Until(Func<bool> isDone)
{
    while (!isDone())
    {
        Thread.Sleep(7);
        client.Update();
    }
}

void Finish(Task task)
{
    Until(() => task.IsCompleted);
    task.GetAwaiter().GetResult();
}

T Await<T>(Task<T> task)
{
    Finish(task);
    return task.Result;
}

News Next(NewsType type)
{
    News? news = null;
    Until(() => unread.TryDequeue(out news) && news.Type == type);
    return news!;
}

static VivariumException Failure(Action call)
{
    try
    {
        call();
    }
    catch (VivariumException error)
    {
        return error;
    }
    throw new InvalidOperationException("it did not fail");
}
