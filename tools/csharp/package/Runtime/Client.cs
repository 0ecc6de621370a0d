#nullable enable

using System;
using System.Collections.Generic;
using System.Runtime.InteropServices;
using System.Text;
using System.Threading.Tasks;

namespace Vivarium
{
    public enum Transport { Udp, Quic, WebSocket }

    /// <summary>How to connect. With no name and no token, it is as the user that the client has, or else as a new guest.</summary>
    public sealed class ConnectOptions
    {
        /// <summary>A guest's name, or with a password an account's.</summary>
        public string? Name { get; set; }
        public string? Password { get; set; }
        public string? Token { get; set; }
        /// <summary>Your program's version, for a server with a min_client_version.</summary>
        public string? Version { get; set; }
        public Transport Transport { get; set; }
        /// <summary>How long to keep trying, at first and after a connection is lost.</summary>
        public TimeSpan ReconnectFor { get; set; } = TimeSpan.FromMinutes(1);
    }

    /// <summary>
    /// One user's connection to a server. Call <see cref="Update"/> each frame: that is where events are raised and tasks are
    /// completed. Use a client from one thread. A call that fails throws a <see cref="VivariumException"/>.
    /// </summary>
    public sealed unsafe class Client : IDisposable
    {
        private readonly Native.Handle handle;
        private readonly Scene scene;
        private readonly Dictionary<ulong, TaskCompletionSource<byte[]>> calls = new Dictionary<ulong, TaskCompletionSource<byte[]>>();
        private TaskCompletionSource<bool>? connecting, joining;
        private bool isOtherRoom, isOtherGame;

        /// <summary>Makes a client that is not connected. It can call the service already.</summary>
        public Client(string url)
        {
            handle = Native.vivarium_new(url);
            Native.Check(!handle.IsInvalid);
            scene = new Scene(handle);
        }

        public event Action<News>? NewsReceived;
        /// <summary>A body has come into view.</summary>
        public event Action<Body>? BodyEntered;
        /// <summary>A body has gone out of view, or is gone. Its fields and its data can no longer be read.</summary>
        public event Action<Body>? BodyLeft;

        /// <summary>It is null without a seat.</summary>
        public Scene? Scene { get; private set; }
        /// <summary>The name that the server knows this user by.</summary>
        public string Name { get; private set; } = "";
        public Health Health => Native.vivarium_health(handle);

        /// <summary>The login token that calls are made with, or "".</summary>
        public string Token
        {
            get => Native.Read(Native.vivarium_token(handle));
            set => Native.Check(Native.vivarium_set_token(handle, value));
        }

        /// <summary>Logs in and connects. On a full server it waits its turn, and the news has its place.</summary>
        public Task ConnectAsync(ConnectOptions? options = null)
        {
            options ??= new ConnectOptions();
            var texts = Array.ConvertAll(new[] { options.Name, options.Password, options.Token, options.Version }, Marshal.StringToCoTaskMemUTF8);
            var seconds = options.ReconnectFor > TimeSpan.Zero ? options.ReconnectFor.TotalSeconds : -1;
            var given = new Native.Options { Name = texts[0], Password = texts[1], Token = texts[2], Version = texts[3], Transport = (uint)options.Transport, ReconnectSeconds = seconds };
            try
            {
                Native.Check(Native.vivarium_start(handle, given));
            }
            finally
            {
                Array.ForEach(texts, Marshal.FreeCoTaskMem);
            }
            return Renew(ref connecting);
        }

        /// <summary>Takes a seat. A seat in another room is given up once the new one is had.</summary>
        public Task JoinAsync(string room, bool watch = false)
        {
            Native.Check(Native.vivarium_request_join(handle, room, watch));
            return Renew(ref joining);
        }

        /// <summary>Gives up the seat, and stays connected.</summary>
        public void Leave() => Native.Check(Native.vivarium_leave(handle));

        /// <summary>Receives and sends, and brings the scene up to date. It never blocks, and reconnects by itself.</summary>
        public void Update()
        {
            // A final failure is in the news.
            Native.vivarium_update(handle);
            var pending = Native.vivarium_poll(handle);
            if (pending == null)
            {
                TakeScene();
                return;
            }
            TakeNews(pending);
        }

        /// <summary>The scene is brought up to date first, so that whoever hears of a new room finds it there.</summary>
        private void TakeNews(Native.News* next)
        {
            var all = new List<(News News, ulong Id, byte[]? Body)>();
            for (; next != null; next = Native.vivarium_poll(handle))
            {
                var news = new News(*next);
                isOtherRoom |= news.Type == NewsType.Joined;
                isOtherGame |= news.Type is NewsType.Joined or NewsType.Reloaded;
                all.Add((news, next->Id, next->Ok != 0 ? new ReadOnlySpan<byte>(next->Body, (int)next->BodyLength).ToArray() : null));
            }
            TakeScene();
            foreach (var (news, id, body) in all)
            {
                if (!calls.Remove(id, out var call)) Tell(news);
                else if (body != null) call.SetResult(body);
                else call.SetException(news.ToException());
            }
        }

        private void Tell(News news)
        {
            if (news.Type == NewsType.Connected) Name = news.Name;
            NewsReceived?.Invoke(news);
            if (news.Type is NewsType.Connected or NewsType.Closed) Settle(ref connecting, news, NewsType.Connected);
            if (news.Type is NewsType.Joined or NewsType.Resumed) Settle(ref joining, news, news.Type);
            if (news.Type is NewsType.Refused or NewsType.Closed) Settle(ref joining, news, NewsType.Joined);
        }

        private void TakeScene()
        {
            var shown = Native.vivarium_scene(handle);
            scene.Take(shown, isOtherGame);
            Scene = shown == null ? null : scene;
            // Each room has ids of its own.
            var sharesIds = !isOtherRoom;
            isOtherRoom = isOtherGame = false;
            ReportMissing(scene.FormerBodies, sharesIds ? scene.Bodies : default, BodyLeft);
            ReportMissing(scene.Bodies, sharesIds ? scene.FormerBodies : default, BodyEntered);
        }

        /// <summary>Both are in order of id.</summary>
        private static void ReportMissing(ReadOnlySpan<Body> bodies, ReadOnlySpan<Body> others, Action<Body>? report)
        {
            var place = 0;
            foreach (ref readonly var body in bodies)
            {
                while (place < others.Length && others[place].Id < body.Id) place++;
                if (place == others.Length || others[place].Id != body.Id) report?.Invoke(body);
            }
        }

        private static Task<bool> Renew(ref TaskCompletionSource<bool>? source)
        {
            var (former, next) = (source, new TaskCompletionSource<bool>());
            source = next;
            former?.TrySetCanceled();
            return next.Task;
        }

        private static void Settle(ref TaskCompletionSource<bool>? source, News news, NewsType wanted)
        {
            var settled = source;
            source = null;
            if (news.Type == wanted) settled?.TrySetResult(true);
            else settled?.TrySetException(news.ToException());
        }

        /// <summary>Asks for this velocity, in units a second.</summary>
        public void Steer(double x, double y) => Native.Check(Native.vivarium_steer(handle, x, y));

        /// <summary>Moves a free camera.</summary>
        public void Look(double x, double y) => Native.Check(Native.vivarium_look(handle, x, y));

        /// <summary>In a game of turns, it is for the turn that is open.</summary>
        public void Act(string action) => Native.Check(Native.vivarium_act(handle, action));

        /// <summary>Named arguments are a dictionary. If the game refuses the command, the news says why.</summary>
        public void Command(string name, object? arguments = null) => Native.Check(Native.vivarium_command_json(handle, name, Json.Of(arguments)));

        /// <summary>Sends a command as it is typed, such as "buy apple 2", or as a panel's button holds it.</summary>
        public void CommandLine(string line) => Native.Check(Native.vivarium_command(handle, line));

        /// <summary>For a host: gives one of the game's settings this value.</summary>
        public void Set(string setting, long value) => Native.Check(Native.vivarium_set(handle, setting, value));

        /// <summary>Sets or clears cells of a board.</summary>
        public void Paint(ReadOnlySpan<Cell> cells, bool alive = true)
        {
            fixed (Cell* first = cells) Native.Check(cells.IsEmpty || Native.vivarium_paint(handle, first, (UIntPtr)cells.Length, alive));
        }

        /// <summary>Sends bytes whose meaning is the game's, in a game that declares no commands.</summary>
        public void SendBytes(ReadOnlySpan<byte> bytes)
        {
            fixed (byte* first = bytes) Native.Check(Native.vivarium_send(handle, first, (UIntPtr)bytes.Length));
        }

        /// <summary>The channels are "room", "world", "party", "guild", and "private", which needs a name to be to.</summary>
        public void Say(string text, string channel = "room", string? to = null) => Native.Check(Native.vivarium_say_on(handle, channel, to, text));

        /// <summary>The room's kinds, sprites, commands and the ids of its art.</summary>
        public string GameJson()
        {
            var json = Native.vivarium_game_json(handle);
            Native.Check(json != null);
            return Native.Read(json);
        }

        /// <summary>Calls a route under /api/v1/, such as "GET" and "friends", and gives the answer's JSON.</summary>
        public Task<string> RequestAsync(string method, string path, object? body = null) =>
            Answers.AsText(Await(Native.vivarium_request(handle, method, path, body == null ? null : Json.Of(body))));

        /// <summary>A PNG file, whose id is from the game's JSON or from the scenery.</summary>
        public Task<byte[]> FetchArtAsync(string id) => Await(Native.vivarium_fetch_art(handle, id));

        /// <summary>The layers of the room's map, as JSON.</summary>
        public Task<string> FetchSceneryAsync() => Answers.AsText(Await(Native.vivarium_fetch_scenery(handle)));

        private Task<byte[]> Await(ulong call)
        {
            Native.Check(call != 0);
            return (calls[call] = new TaskCompletionSource<byte[]>()).Task;
        }

        /// <summary>Gives up the seat and the connection, and cancels the tasks. It blocks for up to a second.</summary>
        public void Dispose()
        {
            handle.Dispose();
            Scene = null;
            var open = new List<TaskCompletionSource<byte[]>>(calls.Values);
            calls.Clear();
            open.ForEach(call => call.TrySetCanceled());
            connecting?.TrySetCanceled();
            joining?.TrySetCanceled();
        }
    }

    /// <summary>This is apart from the client because `await` cannot be used in `unsafe` code.</summary>
    internal static class Answers
    {
        public static async Task<string> AsText(Task<byte[]> answer) => Encoding.UTF8.GetString(await answer);
    }
}
