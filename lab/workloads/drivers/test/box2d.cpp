// Simulates a scene, and prints where its bodies end: box2d pyramid|drum STEPS

#include "Box2D/Box2D.h"
#include "dice.h"
#include <cstdio>
#include <cstdlib>
#include <cstring>

static b2Body *add(b2World &world, b2BodyType type, float x, float y, const b2Shape &shape) {
    b2BodyDef definition;
    definition.type = type;
    definition.position.Set(x, y);
    b2Body *body = world.CreateBody(&definition);
    body->CreateFixture(&shape, 1);
    return body;
}

static void hinge(b2World &world, b2Body *first, b2Body *second, b2Vec2 at, float speed) {
    b2RevoluteJointDef joint;
    joint.Initialize(first, second, at);
    joint.enableMotor = speed != 0;
    joint.motorSpeed = speed;
    joint.maxMotorTorque = 1e8f;
    world.CreateJoint(&joint);
}

// A ball on a chain swings into a stack of boxes.
static void pyramid(b2World &world, b2Body *ground) {
    b2PolygonShape box;
    box.SetAsBox(0.5f, 0.5f);
    for (int row = 0; row < 14; row++)
        for (int column = row; column < 14; column++)
            add(world, b2_dynamicBody, 1.1f * column - 0.55f * row, 0.6f + 1.05f * row, box);
    box.SetAsBox(0.5f, 0.1f);
    b2Body *last = ground;
    for (int link = 0; link < 12; link++) {
        b2Body *next = add(world, b2_dynamicBody, -0.5f - link, 16, box);
        hinge(world, last, next, b2Vec2(-link, 16), 0);
        last = next;
    }
    b2CircleShape ball;
    ball.m_radius = 1.5f;
    hinge(world, last, add(world, b2_dynamicBody, -13, 16, ball), b2Vec2(-12, 16), 0);
}

// A motor turns a drum of balls and triangles.
static void drum(b2World &world, b2Body *ground) {
    b2CircleShape ball;
    ball.m_radius = 0.3f;
    b2Body *walls = add(world, b2_dynamicBody, 0, 15, ball);
    b2PolygonShape polygon;
    for (float side = -8; side <= 8; side += 16) {
        polygon.SetAsBox(0.5f, 8, b2Vec2(side, 0), 0);
        walls->CreateFixture(&polygon, 5);
        polygon.SetAsBox(8, 0.5f, b2Vec2(0, side), 0);
        walls->CreateFixture(&polygon, 5);
    }
    hinge(world, ground, walls, b2Vec2(0, 15), 0.6f);
    const b2Vec2 corners[] = {b2Vec2(-0.35f, -0.2f), b2Vec2(0.35f, -0.2f), b2Vec2(0, 0.4f)};
    polygon.Set(corners, 3);
    const b2Shape *shapes[] = {&ball, &polygon};
    for (int index = 0; index < 256; index++) {
        float x = index % 16 * 0.8f - 6, y = index / 16 * 0.8f + 9;
        add(world, b2_dynamicBody, x, y, *shapes[roll(2)]);
    }
}

int main(int count, char **arguments) {
    if (count != 3)
        return 2;
    b2World world(b2Vec2(0, -10));
    b2EdgeShape floor;
    floor.Set(b2Vec2(-60, 0), b2Vec2(60, 0));
    b2Body *ground = add(world, b2_staticBody, 0, 0, floor);
    (strcmp(arguments[1], "drum") ? pyramid : drum)(world, ground);
    for (int steps = atoi(arguments[2]); steps; steps--)
        world.Step(1 / 60.f, 8, 3);
    for (b2Body *body = world.GetBodyList(); body; body = body->GetNext())
        printf("%.3f %.3f\n", body->GetPosition().x, body->GetPosition().y);
}
